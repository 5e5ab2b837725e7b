"""Labels and values in the shapes that tools and people send, from the text to its tokens and back."""

import json

import pytest

from coatcheck.analyzers.patterns import vocabulary
from tests.support.marked import PEM_BODY, RANDOM, check

MARKUP = {
    "DATE_OF_BIRTH": [
        "<b>Date of birth:</b> ⟦14/03/1961⟧",
        "<dt>DOB</dt>\n  <dd class='v'><span>⟦14 March 1961⟧</span></dd>",
        "<p><strong>Born</strong>:&nbsp;⟦1961-03-14⟧</p>",
        '<field name="birthDate" type="date">⟦1961-03-14⟧</field>',
        '<Attribute Name="dob"><saml:AttributeValue>⟦1961-03-14⟧</saml:AttributeValue></Attribute>',
        '{"dob":{"y":⟦1990⟧,"m":⟦5⟧,"d":⟦1⟧},"point":{"y":1991}}',
        '<birthDate value="⟦1961-03-14⟧"/>',
        '{"dob":{"year":⟦1990⟧,"month":⟦5⟧,"day":⟦1⟧},"joined":{"year":2020}}',
        '{"birth_year": ⟦1990⟧, "yearOfBirth": "⟦1991⟧", "year": 2020}',
        "user = {dateOfBirth: {day: ⟦14⟧, month: '⟦March⟧', year: ⟦1961⟧}, n: 3}",
        "birthdate:\n  year: ⟦1961⟧\n  month: ⟦3⟧\n  day: ⟦14⟧\nfloor: 2",
        "<dob><year>⟦1961⟧</year><month>⟦03⟧</month></dob>",
        "**Date of birth of the insured**\n\n⟦1961-03-14⟧",
    ],
    "NATIONAL_ID": [
        '<passport_number type="str">⟦548201937⟧</passport_number><n>548201938</n>',
        '<input name="ssn" type="text" value="⟦219099999⟧">',
        "<tr><th>Tax ID</th><td>⟦123456789⟧</td></tr><tr><th>Total</th><td>1234567</td></tr>",
        '{"BSN__c": "⟦111222333⟧", "txtSSN": "⟦219099999⟧", "passport_no_1": "⟦X4417093⟧"}',
        "BSN__c = '⟦111222333⟧'",
        "<ns:ssn><![CDATA[⟦219099999⟧]]></ns:ssn>",
        "<ssn></ssn><total>219099999</total> <ssn>⟦219099998⟧</ssn>",
    ],
    "SECRET": [
        f"<settings><api>⟦{RANDOM[:32]}⟧</api></settings>",
        "<key>Password</key>\n<string>⟦swordfish⟧</string>\n<key>Port</key>",
        "<property><name>db.password</name><value>⟦swordfish⟧</value></property>",
        '<entry key="smtp.password">⟦swordfish⟧</entry><password/><user>ana7x</user>',
        "<b>Password:</b> <code>⟦Hunter22⟧</code>",
        "password: |\n  ⟦Gr8vWindmill77⟧\nreplicas: 2\n",
        f"api_key: |-\n  ⟦{RANDOM[:32]}⟧\n",
        "db:\n  password: >-\n    ⟦correct horse\n    battery⟧\n  port: 1",
        "password:\n  value: ⟦swordfish⟧",
        "- value: ⟦swordfish⟧\n  name: DB_PASSWORD\n- value: eu-west-1\n  name: REGION",
        "- name: REGION\n  value: eu-west-1\n- name: DB_PASSWORD\n  value: ⟦swordfish⟧\n- name: PASSWORD",
        '<add value="⟦two words⟧" key="DbPassword"/>',
        "DBPassword:\n  Type: String\n  NoEcho: true\n  Default: ⟦Hunter22⟧",
        "<password><![CDATA[⟦Plum7<Harbor⟧]]></password> <pwd>⟦a9&lt;b!x⟧</pwd>",
        'variable "db_password" {\n  default = "⟦Gr8vWindmill77⟧"\n}',
        'variable "pwd" {\n  description = "For, say, the db"\n  type = string\n  default = "⟦letmein⟧"\n}',
        'DEPLOY_TOKEN ?= "⟦k3v9x0q2m7c1z8w4b6n5t2r9⟧"',
        "DB_PASSWORD ?= ⟦hunter22⟧",
        'System.setProperty("CI_DEPLOY_TOKEN", "⟦k3v9x0q2m7c1z8w4b6n5t2r9⟧");',
        "define( 'DB_PASSWORD', '⟦letmein⟧' );",
    ],
}

SECRETS = [
    "My password is ⟦Xy\\t9!kq7⟧ thanks",
    'password = "⟦p\\"a\\\\ss`w0rd!X9⟧"',
    'connect(password="⟦ab\\",cd9⟧", user="ana")',
    "pwd = '⟦it\\'s-9x⟧'; x = 'y'",
    'password: "⟦Tr0ub\\"⟧"',
    'PASSWORD="⟦Zq\\nw8!pL⟧"',
    "password=⟦Hunter2\\r9!x⟧",
    "{password:'⟦letmein⟧',user:'ana lind',role:''}",
    "password: '⟦O''Neil#42x⟧'",
    'ENV DB_PASSWORD ⟦Gr8vWindmill77⟧\n#define WIFI_PASSWORD "⟦letmein⟧"',
    "I get 403 with ⟦brv_k3v9x0q2m7c1z8w4b6n5t2r9y7u3i1o5⟧ and ⟦zx-prod-Hk29sLq0Zm4Xv8Rt1Yb7Nc3Wd6Fg⟧",
    "HASH_SALT=⟦Zx81kQpLw02mNvB7⟧",
    "define('AUTH_SALT', '⟦k|9 ^Vq~x<L!w2;Zr&8 pT#m?e4*Yc`u7$Ha⟧');",
    "Set-Cookie: ⟦visit=k3v9x0q2m7; Path=/; HttpOnly⟧\nServer: x",
    "PASSWORD='⟦it'\\''s9Plum!⟧'",
    "DB_PASS=⟦Winter24Key⟧\nAPI_KEY=apiKey\nprivate_key: Ed25519PrivateKey\npassword: ⟦Admin123Pass⟧",
    "define('AUTH_SALT', '⟦x|7+Qp@2m ]Lw0#zR8&k⟧');",
    "It sets the cookie ⟦login=k3v9x0q2m7⟧.",
    "GET /a?sessionid=⟦k3v9x0q2m7c1z8w4b6n5⟧&b=1",
    '{"cookies": {"_shop_session": "⟦k3v9x0q2m7c1z8w4b6n5⟧"}}',
    "I get a 401 with ⟦qzt_k3V9x0Q2m7C1z8W4b6N5t2R9y7U3i1O5p8A2s4D6⟧",
    "try ⟦acme_live_9f8e7d6c5b4a392817061a2b3c4d⟧.",
    f'client = Client("⟦{RANDOM}⟧")',
    "kind: Secret\ntype: kubernetes.io/dockerconfigjson\ndata:\n  .dockerconfigjson: ⟦eyJhdXRocyI6IHt9fQ==⟧\n",
    "data:\n  user: ⟦YWRtaW4=⟧\nkind: Secret\nmetadata:\n  name: db\n---\nkind: ConfigMap\ndata:\n  a: YWJj",
    "items:\n- apiVersion: v1\n  kind: Secret\n  stringData:\n    dsn: '⟦opensesame⟧'\n- data:\n    a: b1234",
    '{"apiVersion": "v1", "data": {"user": "⟦YWRtaW4=⟧"}, "kind": "Secret"}',
    "Enter your PIN, which is ⟦482915⟧.",
    "the pin for my card is ⟦4821⟧",
    "Pick a password like ⟦Blue!Pine34⟧, then log in.",
    "Agent: And your password?\nCaller: um, it's ⟦Hunter22⟧",
]

LABELS = {
    "DATE_OF_BIRTH": [
        "Data urodzenia: ⟦04.03.1985⟧, urodzona ⟦4 marca 1985⟧",
        "Дата рождения: ⟦4 марта 1985⟧; Дата народження ⟦04.03.1986⟧",
        "Doğum tarihim ⟦4 Mart 1985⟧. DOĞUM TARİHİ: ⟦04.03.1986⟧",
        "تاريخ الميلاد: ⟦١٩٨٥/٠٣/٠٤⟧",
        "วันเกิด ⟦๔ มีนาคม ๒๕๒๘⟧",
        "জন্ম তারিখ: ⟦০৪/০৩/১৯৮৫⟧",
        "Ημερομηνία γέννησης: ⟦04/03/1985⟧",
        "Ngày sinh: ⟦04/03/1985⟧ Syntymäaika ⟦4.3.1986⟧ Születési dátum: ⟦1987. 03. 04⟧",
        "agent: date of birth\ncaller: ⟦fourteenth of march nineteen sixty one⟧",
        "I was born on ⟦May twenty-first, nineteen eighty⟧ in Leeds",
    ],
    "NATIONAL_ID": [
        "Her TFN is ⟦864 203 917⟧, IRD number ⟦112-233-445⟧, NHI ⟦ZZZ0016⟧, Centrelink CRN ⟦204 118 736K⟧.",
        "Patient NHI: ⟦ZZZ0016⟧",
        "Dowód osobisty ⟦ABA300000⟧, nr paszportu ⟦ZS 1234567⟧",
        "رقم جواز السفر ⟦N4481273⟧",
        "KVNR: ⟦T715629043⟧",
        "Паспорт: ⟦4509 123456⟧, СНИЛС ⟦112-233-445 95⟧, ИНН ⟦500100732259⟧",
        "T.C. Kimlik No: ⟦12345678901⟧",
        "תעודת זהות: ⟦123456782⟧",
        "मेरा आधार नंबर ⟦१२३४ ५६७८ ९०१२⟧ है",
        "NIK: ⟦3171234567890123⟧ CNP ⟦1800101221144⟧ OIB ⟦69435151530⟧ ΑΦΜ ⟦090000045⟧ CCCD ⟦001099012345⟧",
        "⟦211062-5629⟧, ⟦710319/2745⟧, ⟦770305-02-1234⟧, ⟦34201-0891231-8⟧, ⟦20-26756539-3⟧, ⟦6433435OA⟧",
        "my social is ⟦five three six, nine zero, four three nine nine⟧",
    ],
    "ACCOUNT_NUMBER": [
        "Poliçe numarası ⟦7788120045⟧",
        "Numéro de contrat : ⟦4471882033⟧, n° de sinistre ⟦2027-44718⟧",
        "číslo pojistné smlouvy ⟦4471902⟧; le numéro de mon contrat est ⟦4471903⟧; s/c ⟦20-41-77⟧",
        "NHC: ⟦4471902⟧.",
        "Versicherungsscheinnummer ⟦KV-4471902⟧, Vertrags-Nr. ⟦4471903⟧, Hausratschadennummer: ⟦4471904⟧",
        "Номер полиса ⟦7788120045⟧; číslo smlouvy ⟦4471902⟧; nr polisy ⟦4471903⟧; số hợp đồng ⟦4471904⟧",
        "保单号：⟦7788120045⟧ 証券番号は⟦4471902⟧です",
        "Claim number: ⟦202-555-0173⟧",
        "Please call about claim ⟦0171555014⟧",
        "my claim number is, uh, ⟦202-555-0173⟧",
        "Policy number ⟦4012888888881881⟧",
        "agent: and the policy number\ncaller: uh yeah it's ⟦7731 9022 18⟧",
        "Agent: policy number please\nCaller: one second\nAgent: sure\nCaller: okay it's ⟦7731902218⟧",
        "Bo: What's the member ID, please?\nAna: Sure, one moment, I have ⟦A4471902⟧ here",
        "the account number is ⟦double eight two three, nineteen oh seven⟧",
    ],
    "PHONE_NUMBER": [
        "Caller: my phone number is ⟦four one five, five five five, zero one three two⟧.",
        "ring me on ⟦oh double seven double oh, nine double oh, four one seven⟧",
        "mon numéro est le ⟦zéro six, douze, trente-quatre, cinquante et un, soixante-dix-huit⟧",
        "mi teléfono es ⟦seis uno dos tres cuatro cinco seis siete ocho⟧",
        "فون ⟦+۹۱ ۹۸۷۶۵ ۰۱۲۳۴⟧",
        "numer telefonu służbowego: ⟦512345678⟧",
    ],
    "PII": [
        "Vehicle registration: ⟦LK68 XPD⟧",
        "Kennzeichen ⟦M-AB 1234⟧, immatriculation ⟦AB-123-CD⟧, matrícula ⟦1234 BCD⟧, plaka ⟦34 ABC 123⟧",
        "госномер ⟦А123ВС77⟧ 车牌号⟦京A12345⟧ 차량번호 ⟦12가 3456⟧",
        "He hit my car, ⟦LK68 XPD⟧, on Monday.",
        "The vehicle identifier is ⟦WDB2110421A774410⟧.",
        "IMEI ⟦49-015420-323751-8⟧, adapter ⟦3C-22-FB-9A-10-E4⟧",
        "so that's ⟦seven seven three one nine oh two two one eight⟧ yes",
    ],
    "CREDIT_CARD": [
        "Card number: ⟦1234 5678 9012 3456⟧",
        "it's ⟦four oh one two, double eight double eight, 8888, one eight eight one⟧",
    ],
    "IBAN_CODE": ["Proszę o przelew: ⟦61 1090 1014 0000 0712 1981 2874⟧"],
    "PERSON": [
        "C:\\Users\\⟦tamsin.orlov⟧\\report.xlsx",
        '{"cwd": "C:\\\\Users\\\\⟦Nora Lind⟧\\\\Desktop"}',
        'File "/Users/⟦marisol.okonkwo⟧/app/main.py", line 3',
        "cd /home/⟦jlind⟧ && ls /mnt/c/Users/⟦rvarga⟧/ file:///home/⟦bo_lind⟧/a",
        "https://twitter.com/⟦tamsin_orlov⟧/status/1",
        "https://www.linkedin.com/in/⟦marisol-okonkwo-4b1a22⟧/ and github.com/⟦tamsin-orlov⟧.",
    ],
}

TABLES = [
    "Device;Jan;Feb\nMobile;1204311;1350927\nDesktop;2200450;2100300\nPhone;⟦4155550134⟧;⟦4155550135⟧",
    "||Name||DOB||Account number||\n|Ana|⟦14/05/1961⟧|⟦88231907⟧|",
    "  Examples:\n    | name | account number | total   |\n    | Ana  | ⟦88231907⟧       | 1250000 |\n",
    "| password | see below |\n| username | anything |\n",
    "{'dob': ['⟦1984-03-07⟧', '⟦1985-03-07⟧'], 'joined': ['2019-03-04']}",
    "Account number\t⟦44719200⟧\t\t⟦88304172⟧\nDate of birth\t⟦14/05/1961⟧\tn/a\t⟦02/06/1990⟧\nPaid\t1250000\t990000",
    "Kontonummer;⟦4471920011⟧;⟦8830417265⟧\r\nSaldo;1250000;990000\r\n",
    "| Field | A | B |\n|---|---|---|\n| **Policy number** | ⟦PX-4471920⟧ | ⟦PX-9930417⟧ |",
    "<tr><th>DOB</th>\n<td class=x>⟦1961-05-14⟧</td>\n<td>⟦1990-06-02⟧</td></tr>",
    "Date of birth\t⟦1961-05-14⟧\tLast visit\t2024-01-09\n",
    "id,kind,value,created\n1,phone,⟦0161 399 4922⟧,20230101\n",
    "Name,DOB,Ward\nAna,⟦14/05/1961⟧,3\nAccount number,Insurer,Policy number\n⟦44719200⟧,Acme,⟦77120934⟧\n",
    "name,phone,kind\nAna,,mobile\nBo,⟦0161 399 4922⟧,1200000\n",
    "[('login', 'password'), ('ana', '⟦Kp4!x7qWz⟧'), ('bo', '⟦hunter22⟧')]",
    "[('name', 'account', 'total'), ('Ana', '⟦88231907⟧', 1234567), ('Bo', ⟦88231908⟧, Decimal('1234568'))]",
    'rows = [\n    ["id", "dob"],\n    [1234567, "⟦1987-03-14⟧"],\n    [None, "⟦1990-01-02⟧"],\n]',
    "name,account\nAna,⟦88231907⟧\n\n\nBo,⟦88231908⟧\n,\nCy,⟦88231909⟧",
    'note,account,n\n"one\n\ntwo, ""three""",⟦88231907⟧,1234567\n5" disk,⟦88231908⟧,1\n"open,⟦88231909⟧,2',
    "account,name,note\n⟦88231907⟧\n⟦88231908⟧,Bo\n⟦88231909⟧,Cy,x,,",
    "Accounts, March\n\nName;Acct. No.;Total:;\nAna;⟦88231907⟧,0;1234567;\nSubtotal\nBo;'⟦00231908⟧;1;",
    "Name,Phone (mobile),SSN*,D.O.B.,Rate=%\nAna,⟦5550173⟧,⟦219099999⟧.0,⟦3/4/85⟧,1234567",
    "account_number\n⟦88231907⟧\n\n⟦88231908⟧\nn/a\n⟦88231909⟧\nThat makes 1234567 in all.",
    'account,dob,total\n"⟦88,231,907⟧",⟦31120⟧,"1,234,567"',
    "name,x,account\n" + "Bo,1\nCy,mobile\nDi\n" * 10 + "Lind, Bo,1,⟦88231907⟧\nOz,1,⟦8.82319E+07⟧",
    "| Name | Account |\n|---|---|\n| Ana | ⟦88231907⟧ |\n\n| Order | Total |\n|---|---|\n| 7 | 1234567 |",
    "phones:\n  - ⟦5550173⟧\n  - ⟦5550174⟧\nport: 1234567",
    'Q1: Name,"If so, how did you hear about our new service?",What is your account number?\nBo,x,⟦88231907⟧',
    "name,kind,account\nAna,x,⟦88231907⟧\n\nBo,mobile,\nCy,x,⟦88231908⟧\n\nn,dob,total\nx,⟦3/4/85⟧,1234567",
    "long column name," * 119 + "account\n" + "1234567," * 119 + "⟦88231907⟧",
    'mail,account\n"' + "Dear all, hello.\n" * 400 + '",⟦88231907⟧\n"open,⟦88231908⟧\nBo,⟦88231909⟧',
    "total,account_number,Paid?\n1234567,⟦88231907⟧,yes",
    "name,account\rAna,⟦88231907⟧\rBo,⟦88231908⟧",
    "name,account\nAna,⟦88231907⟧\n\norder,total,tax\n7,1234567,1",
    "id,account\n1,⟦88231907⟧\n\nid,visitors\n1,1234567",
    "Name,Account\nAna,⟦88231907⟧\n\nBy region\nRegion,Order total (EUR)\nNorth,1234567",
    "name,account\nAna,⟦88231907⟧\n\nBo,no invoice\nCy,⟦8823190⟧",
    "| Branch | Account |\n|---|---|\n| A | ⟦88231907⟧ |\n| B | ⟦88231908⟧ |\n| **Total** | 125000 |",
    "Filiale;Konto\nA;⟦10231907⟧\nB;⟦10231908⟧\nSumme;20463815",
    "supplier,account\nEsso,⟦88231907⟧\nAral,⟦88231908⟧\nTotal,⟦88231909⟧",
    "┌────┬──────────┐\n│ id │ account  │\n├────┼──────────┤\n│ 1  │ ⟦88231907⟧ │\n└────┴──────────┘",
    "┏━━━━┳━━━━━━━━━━┓\n┃ id ┃ account  ┃\n┡━━━━╇━━━━━━━━━━┩\n│ 1  │ ⟦88231907⟧ │\n└────┴──────────┘",
    "COPY t (id, ssn, n) FROM stdin;\n1\t⟦219099999⟧\t1234567\n2\t\\N\t1234567\n\\.\n3\t219099998",
    "user,password\nana,⟦swordfish⟧\n\nThanks, that is all, really",
    " id | account\n----+---------\n  1 | ⟦88231907⟧\n  2 | ⟦88231908⟧\n(2 rows)",
    "+----+----------+\n| id | account  |\n+----+----------+\n|  1 | ⟦88231907⟧ |\n|  2 | ⟦88231908⟧ |",
    "   name   account    total\n0   Ana  ⟦88231907⟧  1234567\n1    Bo  ⟦88231908⟧  1234568",
    "<table><tr><th>Date of birth</th><th>Policy number</th></tr>"
    "<tr><td>⟦14/03/1961⟧</td><td>⟦77319022⟧</td></tr></table>",
    "<table>\n<tr><td colspan=2>Who<td><b>Account</b><td>Total\n"
    "<tr><td>A<td>1234567<td> <a href='#'>⟦88231907⟧</a> <td>1234567</table>",
    "<tr><th>Password</th><th>Role</th></tr><tr><td>⟦swordfish⟧</td><td>admin</td></tr>",
]

HARMLESS = [
    "# Changelog\n\n## [2.14.3.1] - 2026-10-04\n- Faster start\n\n## [2.14.2.0] - 2026-09-20\n",
    "Upgraded the client library from 4.2.1.7 to 4.3.0.1.",
    "lib/jackson-databind-2.13.4.2.jar, 1.4.2.1-rc1, gem 'rails', '~> 6.1.7.3'",
    "numpy 1.26.4\nopencv-python 4.8.1.78",
    "Package        Version\n-------------- --------\nopencv-python  4.8.1.78",
    "Telefon 08.00-16.30, 車両番号は第1編成の場合",
    "Tajnik NATO-a izjavio je u listopadu 2009. godine",
    "kernel 5.15.0.91, libfoo.so.1.2.3.4",
    "struct passwd *pw1 = getpwuid(uid);\nstruct passwd pwd1;\nchar *password = buf;\nint f(char *passwd, int n2);",
    "roleRef:\n  apiGroup: rbac.authorization.k8s.io\nsecretKeyRef:\n  name: ledger-db\n  key: password\n"
    "secretName: ledger-tls\n",
    "serviceAccountName: ledger-runner\nclaimName: ledger-data\nstorageClassName: longhorn\n",
    "existingSecret: pg-auth-v2\nkubectl get secret ledger-db-7f9c5d8b6x\nsecret/ledger-tls2 created",
    '{"apiVersion": "v1", "data": {"level": "info", "mode": "production"}, "kind": "ConfigMap"}',
    f'"integrity": "sha512-{RANDOM}+447700900417/{RANDOM}/AB123456C+xQ=="',
    f'golang.org/x/text v0.3.0 h1:{RANDOM}abcdefg=\nchecksum = "{"9f8e7d6c" * 8}"',
    f'id: {RANDOM}, call_{RANDOM[:24]}, chatcmpl-{RANDOM}, "etag": "{RANDOM}" https://docs.example/d/{RANDOM}/edit',
    "session_id=7c1e40aa-93bd-4f21-8415-5550142ab9e0; add salt: 100mg; document.cookie = 'theme=dark'",
    "-----BEGIN CERTIFICATE-----\n" + "\n".join(PEM_BODY) + "\n-----END CERTIFICATE-----",
    "AbstractSingletonProxyFactoryBean2Test test_reads_utf8_and_base64_input_from_s3_bucket",
    "/home/runner/work /Users/Shared/x C:\\Users\\Public\\a https://a.example/home/offers src/home/banner.tsx",
    "github.com/spring-projects/spring-boot, /home/$USER/x, GET /users/search",
    "One two three four five six seven eight nine ten, go! It takes two, three or twenty five days.",
    "The contract is worth 1234567. No claim 2019-2020. There is no patient 1234567x; no contract 1234567.",
    "Agent: your policy number\nCaller: lost it\nAgent: then the one on the letter we sent\nCaller: 1234567",
    "import {\n  password,\n  sha256sum,\n}\nswitch (x) {\n  pass;\n  run2(x1);\n}",
    "Passport: yes\nSalary: 1234567",
    "Bake on a plate 20 minutes. The car is 2019 BMW. Use a 96 well plate A1.",
    "Tell me your name, password, and role\nSure, swordfish, fine",
    "| Lot Number | B27C91D40 |",
    "- Unit Price: ______",
    "Из числа 72 вычли 15 и получили 57.",
    'const colors = {\n  blue: "#5B8DEF",\n  green: "#27C281",\n};',
    "Output token budget for this wait call. Defaults to 10000 tokens.",
]


@pytest.mark.parametrize(("type_", "marked"), [(t, m) for t, texts in MARKUP.items() for m in texts])
def test_markup_may_stand_between_a_label_and_its_value(type_, marked):
    check(marked, type_)


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_replaced_whole(marked):
    check(marked, "SECRET")


@pytest.mark.parametrize(("type_", "marked"), [(t, m) for t, texts in LABELS.items() for m in texts])
def test_a_value_gets_its_type_in_any_language_script_or_speech(type_, marked):
    check(marked, type_)


@pytest.mark.parametrize("marked", TABLES)
def test_a_table_is_read_as_people_save_it(marked):
    check(marked)


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_stay(text):
    check(text)


@pytest.mark.parametrize("marked", ["web ⟦18.20.4.7⟧\ndb ⟦18.20.4.8⟧", "nginx 1.25.3\nhost ⟦18.20.4.7⟧"])
def test_a_list_of_hosts_is_no_list_of_packages(marked):
    check(marked, "IP_ADDRESS")


@pytest.mark.parametrize(
    ("kind", "value"), [("birth", "04.03.1985"), ("national_id", "4471902"), ("password", "Hunter22")]
)
def test_every_clear_label_works_in_prose_and_as_a_key(kind, value):
    for word in vocabulary.words(kind, "clear"):
        check(f"{word.rstrip('*')}: ⟦{value}⟧")
        check(json.dumps({word.rstrip("*").title(): f"⟦{value}⟧"}, ensure_ascii=False))


@pytest.mark.parametrize("padding", [500, 16_380])
def test_a_long_text_gives_what_a_short_one_gives(padding):
    values = """⟦203.0.113.7⟧ ⟦+44 20 7946 0958⟧ ⟦219–09–9999⟧ ⟦GB82 WEST 1234 5698 7654 32⟧ ⟦AB 12 34 56 C⟧
        ⟦12345678-Z⟧ ⟦131052-308T⟧ ⟦1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2⟧ ⟦ana&#64;kelp.example⟧ ⟦bo%40kelp.example⟧"""
    check("é" * padding + " " + values.replace("⟧ ⟦", "⟧ and ⟦"))
