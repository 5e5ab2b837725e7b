import pytest

LABELLED = {
    "DATE_OF_BIRTH": [
        "DOB: ⟦03/14/1985⟧, seen 03/14/2026",
        "D.O.B. ⟦14-Mar-85⟧",
        "Date of birth (DD/MM/YYYY): ⟦14/03/1985⟧",
        "She was born in Leeds on the ⟦3rd of May, 1980⟧.",
        "born ⟦September 21, 1977⟧",
        "Er wurde am ⟦3. März 1980⟧ in Köln geboren.",
        "geb. ⟦03.05.1980⟧",
        "nacida el ⟦3 de mayo de 1980⟧, née le ⟦1er août 1980⟧, nato a Roma il ⟦3 maggio 1980⟧",
        "出生日期：⟦1990年3月5日⟧",
        "他⟦1990年3月5日⟧出生 생년월일: ⟦900305⟧",
        "{'dob': datetime.date(⟦1985, 3, 14⟧)}",
        "birth_date=⟦19850314⟧",
    ],
    "NATIONAL_ID": [
        "Passport ⟦X4417093⟧ belongs to her.",
        "passport no. ⟦533380006⟧, SSN ⟦219099999⟧",
        "My driver's license number is ⟦D123-4567-8901⟧.",
        "The passport I lost has the number ⟦C01X00T47⟧.",
        "⟦219099999⟧ is my social security number",
        "passport:\n  number: ⟦X4417093⟧",
        "NHS number: ⟦943 476 5919⟧",
        "DNI ⟦12345678A⟧, Steuer-ID: ⟦12 345 678 901⟧, BSN ⟦111222333⟧",
        "Sozialversicherungsnummer: ⟦12 150380 M 041⟧",
        "护照号码是⟦E12345678⟧。",
        "UPDATE p SET tax_id = '⟦12-3456789⟧' WHERE id = 1234567",
    ],
    "ACCOUNT_NUMBER": [
        "account ⟦12345678⟧, sort code ⟦20-00-01⟧",
        "Acct #⟦0045-221-987⟧; routing number: ⟦021000021⟧",
        "my bank account is ⟦4455667788⟧",
        "MRN: ⟦A-4471920⟧, Policy No. ⟦HX-20931-77⟧",
        "Kontonummer ⟦532013001⟧ 계좌번호 ⟦110-123-456789⟧",
    ],
    "CREDIT_CARD": [
        "card ⟦4012 8888 8888 1882⟧, CVV ⟦123⟧",
        "The card I used was ⟦1234-5678-9012-3456⟧.",
    ],
    "IBAN_CODE": ["IBAN: ⟦DE00 3704 0044 0532 0130 00⟧ BIC COBADEFF"],
    "MEDICAL_LICENSE": ["NPI ⟦1234567890⟧, DEA# ⟦AB1234560⟧"],
}


@pytest.mark.parametrize(("type_", "marked"), [(t, m) for t, texts in LABELLED.items() for m in texts])
def test_a_label_gives_its_value_away_whatever_the_checksum(finds, type_, marked):
    finds(marked, type_)


@pytest.mark.parametrize(
    "text",
    [
        "Her bank account has 1523417 dollars; the account balance is 2318842.",
        "He moved into the savings account 150000 of it. The account is 2500000.",
        "My passport expires on 2031-04-05, and the passport fee is 16500 yen.",
        "I sent my passport with order 88213377.",
        "Einstein was born on 14 March 1879. She was born in 1985. His birthday is July 19th.",
        "战斗发生于1931年9月15日",
        "Social Security paid 67000000 people in 2019-2020.",
        "commit dea1234567f0 and 9acc12345678",
        "accounts[123456], account_count: 1234567, privacy policy 2026-01-01",
        "The date of birth, in the format YYYY-MM-DD. The account number, 8 to 12 digits.",
    ],
)
def test_a_label_does_not_claim_other_numbers(finds, text):
    finds(text)


@pytest.mark.parametrize(
    ("key", "marked", "type_"),
    [
        ("dob", "⟦1985-03-14⟧", "DATE_OF_BIRTH"),
        ("dateOfBirth", "⟦1985-03-14⟧T00:00:00Z", "DATE_OF_BIRTH"),
        ("home-phone", "⟦5550173⟧", "PHONE_NUMBER"),
        ("phoneNumbers", "⟦2025550173⟧", "PHONE_NUMBER"),
        ("passport.number", "⟦X4417093⟧", "NATIONAL_ID"),
        ("phone", "⟦555-0173⟧, ⟦555-0174⟧", "PHONE_NUMBER"),
        ("phone2", "⟦2025550173⟧", "PHONE_NUMBER"),
        ("customer_ssn", "⟦219099999⟧", "NATIONAL_ID"),
        ("passport no", "⟦X4417093⟧", "NATIONAL_ID"),
        ("account", "⟦12345678⟧", "ACCOUNT_NUMBER"),
        ("account", "⟦DE89370400440532013000⟧", "IBAN_CODE"),
        ("account", "⟦ana@kelp.example⟧", "EMAIL_ADDRESS"),
        ("card", "⟦4012888888881882⟧", "CREDIT_CARD"),
        ("password", "⟦swordfish⟧", "SECRET"),
        ("password", "⟦the cat sat 9 times⟧", "SECRET"),
        ("clientSecret", "⟦Zx81-kk2p⟧", "SECRET"),
        ("Authorization", "Bearer ⟦q7Xv2LmB9tKc4RzW8nHd⟧", "SECRET"),
        ("密码", "⟦abc123⟧", "SECRET"),
        ("account", "savings", None),
        ("savings", "1523417", None),
        ("account_balance", "12345678", None),
        ("phone_verified", "1767312345", None),
        ("order_id", "44051401359", None),
        ("version", "1.2.3.4", None),
        ("password", "string", None),
        ("password", "The user's password", None),
        ("token", "hello", None),
        ("nextPageToken", "q7Xv2LmB9tKc4RzW8nHd", None),
    ],
)
def test_a_json_key_is_a_label(finds, key, marked, type_):
    finds(marked, type_, key=key)


@pytest.mark.parametrize(
    "marked",
    [
        'name,dob,total,phone\r\n"Lind, Bo",⟦1985-03-14⟧,1234567,⟦5550173⟧\r\nAna,"⟦3 May 1980⟧",7654321,',
        "Fix this: id;Kontonummer\n1234567;⟦7654321⟧\n\n1234567;⟦7654322⟧",
        "a\tSSN\tcount\nx\t⟦219099999⟧\t219099998",
        "| Joined | **Date of birth** |\n|---|---|\n| 2020-01-02 | ⟦1985-03-14⟧ |\n",
        "| Field | Value |\n|---|---|\n| DOB | ⟦1985-03-14⟧ |\n| Joined | 2020-01-02 |",
        "| password | string |\n| created | timestamp |\n| nickname | varchar |",
        "user,password,role\nana,⟦swordfish⟧,admin",
        "struct passwd;\nstruct group;\n",
        "First name,Date of birth (UTC),2026\nAna,⟦1985-03-14⟧,7",
        "from x import (\n    password, other,\n    second, third,\n)",
        "INSERT INTO p (id, `dob`, note, password)\n"
        "VALUES (1234567, '⟦1985-03-14⟧', 'it''s, ok', '⟦letmein⟧'),\n"
        "(2, NULL, now(), '⟦opensesame⟧');",
    ],
)
def test_a_column_header_is_a_label(finds, marked):
    finds(marked)
