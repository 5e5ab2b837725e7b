"""What the model is told about tokens. `benchmarks/answers` chose the wording, so measure any change.

The examples are shorter than tokens, so that nothing takes them for one. There is none of two spellings that
match: after one, a small model also says that different people do.
"""

NOTE = """\
Tokens stand for real values, and work in tools and commands. Copy them exactly. Different tokens are different \
values. Add _FIRST or _LAST to a PERSON token for the first name or surname. Other parts are _STREET, _POSTCODE, \
_CITY, _YEAR, _DOMAIN and _LAST4.

Greet PERSON_b8w2cx5 by first name -> Hi PERSON_b8w2cx5_FIRST!
Address Dr PERSON_r5d9hk2 formally -> Dear Dr. PERSON_r5d9hk2_LAST,
Address PERSON_n6y3fw8 as Ms -> Dear Ms. PERSON_n6y3fw8_LAST,
Name of PERSON_m4t7zq1 -> {"name": "PERSON_m4t7zq1"}
Fields of PERSON_g3v8s1e -> {"first_name": "PERSON_g3v8s1e_FIRST", "last_name": "PERSON_g3v8s1e_LAST"}"""
PRONOUNCEABLE_NOTE = """\
Tokens such as SECRET_b8w2cx5 stand for real values, and work in tools and commands. Copy them and all names \
exactly. Different tokens are different values, and different names are different people.

Greet Talvero Mundesk by first name -> Hi Talvero!
Address Dr Lorvina Paskute formally -> Dear Dr. Paskute,"""
"""For `names: pronounceable`."""
VERBATIM_NOTE = (
    "Personal data and secrets are replaced by tokens, such as PERSON_m4t7z or SECRET_b8w2c. A token works as the "
    "real value in every tool, file and command, so copy it exactly, and do not try to find out what it hides. A "
    "value may be several tokens with its spaces and punctuation between them. Copy all of it, and quote or escape "
    "what you see as usual; the tokens themselves never need it."
)
"""For coding agents."""
