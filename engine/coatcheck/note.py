"""What the model is told about tokens. `benchmarks/answers` chose the wording, so measure any change.

The examples are shorter than tokens, so that nothing takes them for one.
"""

NOTE = """\
Names and other values are written as tokens. Copy them exactly, also in tools and commands.
Examples:
Full name: PERSON_m4t7z
First name of PERSON_m4t7z: PERSON_m4t7z_FIRST
Last name of PERSON_b8w2c: PERSON_b8w2c_LAST
Greet PERSON_r5d9h by first name: Hello, PERSON_r5d9h_FIRST!
Address PERSON_n6y3f by title and surname: Dear Dr PERSON_n6y3f_LAST,
Likewise _STREET, _POSTCODE, _CITY, _YEAR, _DOMAIN, _LAST4.
PERSON_m4t7z and PERSON_m4t7z_Q2 are the same."""
NOTE_WITHOUT_NAMES = "Values such as SECRET_b8w2c are tokens. Copy them exactly, also in tools and commands."
"""For `names: pronounceable`."""
VERBATIM_NOTE = (
    "Personal data and secrets are replaced by tokens, such as PERSON_m4t7z or SECRET_b8w2c. A token works as the "
    "real value in every tool, file and command, so copy it exactly, and do not try to find out what it hides. A "
    "value may be several tokens with its spaces and punctuation between them. Copy all of it, and quote or escape "
    "what you see as usual; the tokens themselves never need it."
)
"""For coding agents."""
