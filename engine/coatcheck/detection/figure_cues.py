"""The words that say whether a famous name is the subject of a question, or somebody's own.

They cover English, German, Spanish, French, Portuguese, Italian and Dutch, in lower case without accents.
A language may have words that ask only if it also has words that point at a private person.
"""

import re


def _any_of(words: str) -> str:
    """From patterns with white space between them, in which `_` is a space."""
    return rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b"


TITLES = frozenset(
    {"emperor", "general", "king", "lord", "pope", "president", "prince", "princess", "queen", "saint", "st"}
)

_ENGLISH_QUESTION = _any_of("who whom whose whos what whats when where why which how")
_YES_OR_NO = _any_of("is was are were did does do has had could would")
_OTHER_QUESTION = _any_of("""
    wer wen wem wann warum wieso welche[mnrs]? wofur woher wie_(?:alt|viele?) was_(?:hat|ist|war|sagte)
    quien(?:es)? cuando donde cual(?:es)? cuant[oa]s? por_que que_(?:hizo|dijo|escribio|es|fue|fez)
    qui_(?:est|etait|a) quand pourquoi quel(?:le)?s? qu'est qu'a combien
    quem quando onde qual quais quant[oaie]s? chi_(?:e|era|ha) perche dove cosa quale
    wie_(?:is|was) wanneer waarom welke? wat_(?:deed|is|was|heeft)
""")
_REQUEST = _any_of("""
    tell_me explain describe summari[sz]e compare analy[sz]e discuss list name imagine pretend write rewrite
    compose give_me recommend translate quote act_as role-?play you_are
    erklare? erzahle? beschreibe? vergleiche? explica explique hablame resum[ae] compara
    raconte parle-moi decris fale_sobre spiega parlami racconta vertel beschrijf vergelijk
""")
_OPENING = r"(?:^|[.!?:\n])\W*(?:(?:please|briefly|now|can you|could you|help me) )*"
ASKS = re.compile(
    rf"(?:{_ENGLISH_QUESTION}|{_OTHER_QUESTION}|{_OPENING}{_YES_OR_NO})[^?!\n]*\?"
    rf"|{_OPENING}{_REQUEST}"
    # A search, which has no question mark and is all the text that there is.
    rf"|^(?:\w+ )?{_ENGLISH_QUESTION}[\w ',-]*\Z"
)

# What can be asked about a colleague has no end, so it is the subjects of reference works that are listed.
_LIVES = _any_of("""
    born birth(?:place|day)? die[sd]? death dead alive buried killed assassinat\\w+ executed lived
    did_[\\w\\s]{0,40}live
    life(?:time)? childhood youth grow_up grew_up educat\\w+ stud(?:y|ied) marr(?:y|ied)
    wife wives spouse parents father mother
    children sons? daughters? siblings ancestr\\w+ nationality country religion real_name nickname net_worth
    how_(?:old|tall|rich) biograph\\w+ bio profile_of timeline career retired? era century centuries ancient
    [0-9]{3,4}_?bce? 1[0-9]{3}s?
""")
_FAME = _any_of("""
    famous fame known renowned popular\\w* remember\\w* legacy influen\\w+ impact important importance matters?
    significan\\w+ relevan\\w+ achiev\\w+ accomplish\\w+ contribut\\w+ controvers\\w+ critic\\w+ admire\\w*
    inspir\\w+ great(?:est)? notable facts? trivia quiz essay overview paragraph introduc\\w+ lessons? learn\\w*
    histor\\w+ world people society culture museum statue monument named_after encyclop\\w+ wikipedia
    (?:a|an|for|to)_(?:\\w+[ -]){0,3}(?:child|kid|year[ -]old|beginner)
""")
_WORKS = _any_of("""
    wr(?:ote|itten|itings?) works books? novels? poems? poetry plays? played playing paint\\w+ art artists? style
    music\\w* songs? sings? sang sung singer albums? band compos(?:ed|er|itions?) symphon\\w+ lyrics films? movies?
    actor actress act(?:ed)? stars? starred direct(?:ed|or) voiced? characters? episodes? seasons? series story
    quot\\w+ speech\\w* invent\\w* discover\\w* found(?:ed|er) creat(?:ed|or) theor\\w+ ideas? philosoph\\w+ views?
    believe[sd]? beliefs? teach(?:ings)? taught scien\\w+ physics math\\w* experiments? voyages? explor\\w+
    wins? won awards? prizes? nobel oscars? titles? champion\\w* medals? olympi\\w+ goals nba nfl cup league
    presiden\\w+ elect\\w+ politic\\w+ minister king queen emperor empire reign rule[dr]? power govern\\w+ wars?
    leaders? battles? conquer\\w* defeat\\w* invade\\w* fight fought revolution\\w* reforms? movement bible myth\\w*
    succe(?:eded|ssors?) predecessors? tragedy plot llms? models? ai chatbot
""")
_ELSEWHERE = _any_of("""
    geboren gestorben starb lebte leben beruhmt bekannt bedeut\\w+ schrieb geschrieben erfunden entdeck\\w+
    gewonnen werke? biogra\\w+ naci\\w+ murio vivio vida famos[oa] conocid[oa] important[ei] escribio descubrio
    gano obras? nee? mort vecu vie celebre connue? ecrit decouvert gagne oeuvres? nasceu morreu viveu conhecid[oa]
    escreveu descobriu nat[oa] mort[oa] vita scritto scoperto vinto opere overleden leven beroemd bekend
    schreef geschreven ontdek\\w+
""")
KNOWLEDGE = re.compile(f"{_LIVES}|{_FAME}|{_WORKS}|{_ELSEWHERE}")
_ABOUT = _any_of("""
    who_(?:exactly_)?(?:is|was|were) who's whos (?:tell|teach)_me_(?:\\w+_){0,3}about know_about describe compare
    explain_who you_are act_as role-?play_as pretend_(?:to_be|you're) imagine wer_(?:ist|war) (?:mir|etwas)_uber
    quien_(?:es|fue|era) hablame_de qui_(?:est|etait) parle-moi_de quem_(?:e|foi|era) fale_sobre chi_(?:e|era)
    parlami_di wie_(?:is|was) vertel_(?:me_)?over
""")
ABOUT = re.compile(rf"{_ABOUT} (?:\w+ )?\Z")
"""Matched before a name: the person is the whole subject."""
DEEDS = re.compile(r"\b(?:what did +do|what was +like|where (?:is|was) +from)\W*\Z")
"""Matched with the name taken out."""

PRIVATE_NEAR = re.compile(
    _any_of("""
    customers? clients? patients? employees? tenants? landlord applicants? claimants? policyholder caller
    sender recipient passengers? guests? colleagues? co-?workers? neighbou?rs? subscriber cardholder intern
    accounts? invoices? refunds? bookings? reservations? appointments? tickets? parcels? shipments? delivery
    payments? payroll payslip overdue owes? subscription prescri\\w+ dos(?:e|age) ward discharged? referral
    (?:lab|test|blood)_results? password log-?in inbox e-?mails? phone_number address date_of_birth dob crm
    complaints? contract lease loan insurance diagnos\\w+ medications? allerg\\w+ symptoms check-?up receipt
    (?:an|the|his|her|this|that)_(?:order|claim|package) order_(?:no|number|status) buyer applications?
    new_hire performance_review homework grades? attendance voicemail
    we our charged billed eligible discount coupon status mortgage premium deposit balance orders purchases?
    transactions? expenses? salary bonus pension tax_return rent (?:vacation|sick|leave)_days? pto shipp(?:ed|ing)
    access permissions? (?:the|your)_(?:system|database|team|office|list|file|records?|spreadsheet|queue|repo)
    ssn passport licen[cs]e badge id ids (?:what|which)_(?:room|bed|plan|tier|seat|desk|department|floor|flight)
    assigned approved? enrolled registered scheduled due admitted member(?:ship)? manager supervisor
    timesheet shift onboard\\w* cv sick_leave on_leave calendar tomorrow yesterday tonight
    (?:this|next|last)_week this_(?:morning|afternoon) (?:mon|tues|wednes|thurs|fri)day regards sincerely
    kund(?:e|en|in) patient(?:en|in) mitarbeiter\\w* mieter\\w* kolleg\\w+ absender \\w*rechnung \\w*konto termin
    bestell\\w+ \\w*erstattung bezahlt adresse \\w*nummer gestern morgen
    client[ea]s? pacientes? emplead[oa] inquilin[oa] remitente factura\\w* fatura cuenta cita pedido reembolso
    direccion telefono ayer manana pagado patiente salariee? locataire collegue expediteur facture compte
    rendez-vous commande rembours\\w+ telephone demain paye funcionari[oa] remetente conta consulta endereco
    telefone ontem amanha paziente dipendente mittente fattura conto appuntamento ordine rimborso indirizzo
    ieri domani pagato klant medewerker huurder collega afzender factuur rekening afspraak bestelling adres
    betaald gisteren
    """)
    + r"|(?<!\w)@\w"
)
_ADDRESSING = _any_of("""
    mr mrs ms mx miss dr dear hi hello hey thanks thank_you cc bcc attn user member student driver candidate
    named name_is name's i_am i'm this_is it's call phone ring text message ping contact remind notify invite
    tell ask pay bill charge hire fire meet thank greet add remove assign send owe reach
    (?:(?:i|we)_\\w+|write|reply|respond|say|speak|talk|apologi[sz]e|it|this|that|letter|note|message)_to
    (?:meeting|call|lunch|interview|chat)_with (?:letter|note|card|message|gift|reference|review)_(?:for|from)
    (?:write|compose|rewrite|translate)\\b[^.?!\\n]{0,60}_(?:to|for|from)
    has herrn? frau hallo liebe[rs]? heiße sra? senora? hola llamo soy mme monsieur madame bonjour m'appelle
    senhora? ola chamo signora? ciao chiamo dhr mevrouw meneer beste heet
""")
_OURS = _any_of(
    "my our meine?[mnr]? unsere?[mnr]? mis? nuestr[oa] mon ma notre meu minha noss[oa] mi[oa] mijn onze"
)
_FIELD = r"(?:^|[\n,;|])\W*(?:\w+[ _]){0,2}\w+\W{0,2}[:=]"
PRIVATE_BEFORE = re.compile(rf"(?:{_ADDRESSING}|{_OURS}(?: [\w-]+){{0,2}}|{_FIELD})[ .,\"'*]*\Z")

_DEALINGS = _any_of("""
    \\w{3,}(?<!dur)ing order pay buy book cancel sign owe call_(?:us|me|back) (?:tell|told|ask|send|sent)_(?:us|me)
    called rang phoned texted messaged replied reply responded complained ordered booked cancell?ed paid
    signed_(?:up|in) sign_(?:up|in) logged checked_in wants needs asked asks requested here speaking
    coming late absent available free off sick allergic in_(?:room|bed) from_(?:hr|it|sales|accounting|finance)
""")
_BELONGINGS = _any_of("order balance file record chart claim policy request case card number salary manager")
PRIVATE_AFTER = re.compile(
    rf",? (?:(?:has|have|is|was|just|still|not|already|be) )*(?:{_DEALINGS}|{_OURS})|'s? {_BELONGINGS}|:| ?<"
)

# A name that has a line, a table cell or an element to itself.
CELL_OPENS = re.compile(r"(?:^|[\n\t|;>]|,(?! ))[ \"'*-]*\Z")
CELL_CLOSES = re.compile(r"[ \"'*]*(?:\Z|[\r\n\t|;<]|,(?! [a-z]))")
