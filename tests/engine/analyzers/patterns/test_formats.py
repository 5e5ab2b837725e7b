import pytest

from coatcheck.analyzers.patterns import Patterns

FOUND = {
    "EMAIL_ADDRESS": [
        "Write to ⟦ilse.varga@fernpost.example⟧.",
        "<⟦o'hara+news@mail.elm.co.uk⟧>, '⟦b@c.io⟧';⟦D_E@F.ORG⟧",
        "owner=x contact=⟦p.lindqvist@harbor.example⟧&page=2",
        "⟦josé.müller@bücher.example⟧ ⟦иван@почта.рф⟧",
        "邮箱是⟦zhang@qq.example⟧，谢谢 ⟦kim@naver.example⟧으로",
        "[mail](mailto:⟦ana@kelp.example⟧) ...⟦bo@kelp.example⟧",
        "https://kelp.example:8443?to=⟦ana@kelp.example⟧",
        "⟦ana [at] kelp [dot] example⟧ or ⟦bo at kelp dot com⟧",
        "Bo Lind ⟦bo@kelp.example⟧(sales)",
    ],
    "CREDIT_CARD": [
        "⟦4012 8888 8888 1881⟧ 12/28 123",
        "⟦4012-8888-8888-1881⟧, ⟦3782 822463 10005⟧, ⟦5555555555554444⟧",
        "⟦4012 8888 8888 1881⟧ 123",
        "7,⟦2223003122003222⟧,⟦30569309025904⟧",
        "卡⟦6200000000000005⟧。",
    ],
    "IBAN_CODE": [
        "⟦DE89 3704 0044 0532 0130 00⟧ or ⟦GB82WEST12345698765432⟧.",
        "⟦BE68 5390 0754 7034⟧ from ⟦nl91abna0417164300⟧",
        "⟦FR14 2004 1010 0505 0001 3M02 606⟧",
        "⟦ES91 2100 0418 45 0200051332⟧",
    ],
    "IP_ADDRESS": [
        "from ⟦203.0.113.7⟧:51234 to ⟦10.1.2.3⟧.",
        "http://⟦198.51.100.23⟧/a ⟦192.168.1.10⟧-⟦192.168.1.20⟧",
        "⟦2001:db8::8a2e:370:7334⟧ [⟦fe80::1ff:fe23:4567:890a⟧]:80 addr:⟦2a02:8108:1:2:3:4:5:6⟧",
        "ip.addr==⟦10.1.2.3⟧, DHCP release ⟦192.168.1.10⟧",
        "::ffff:⟦203.0.113.7⟧",
    ],
    "PII": ["MAC: ⟦3c:22:fb:9a:10:e4⟧"],
    "CRYPTO": [
        "⟦1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2⟧ ⟦bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq⟧",
        "⟦bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0⟧",
        "⟦0x52908400098527886E0F7030069857D2E4169EE7⟧",
    ],
    "NATIONAL_ID": [
        "⟦219-09-9999⟧, ⟦219 09 9999⟧",
        "⟦12345678Z⟧, ⟦X1234567L⟧, ⟦12.345.678-Z⟧",
        "⟦RSSMRA85T10A562S⟧ ⟦131052-308T⟧ ⟦S1234567D⟧ ⟦ABCPE1234F⟧",
        "⟦AB123456C⟧, ⟦AB 12 34 56 C⟧",
        "⟦529.982.247-25⟧, ⟦900101-1234567⟧, ⟦756.9217.0769.85⟧",
        "⟦1 84 12 76 451 089 46⟧, ⟦184127645108946⟧",
        "号⟦11010519491231002X⟧。",
        "⟦44051401359⟧, ⟦811218-9876⟧",
        "⟦15070649C103⟧ ⟦A123456780⟧ ⟦L01X00T44⟧ ⟦MORGA657054SM9IJ⟧ ⟦1EG4TE5MK73⟧",
    ],
    "MEDICAL_LICENSE": ["Prescriber ⟦BB1388568⟧"],
}


@pytest.mark.parametrize(("type_", "marked"), [(t, m) for t, texts in FOUND.items() for m in texts])
def test_a_value_is_found_by_its_format(finds, type_, marked):
    finds(marked, type_)


@pytest.mark.parametrize(
    "text",
    [
        "Can one individual hold two library cards?",
        "logo@2x.png react@18.2.0 git@github.com:a/b.git @app.route x@w.T a@b.transpose(1)",
        "4012 8888 8888 1882, DE89 3704 0044 0532 0130 01, 1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN3",
        "1767312000123 1767312000123456 0.4012888888881881 1234567890123456789",
        "127.0.0.1 0.0.0.0 ::1 :: 255.255.255.0 10.0.0.0/8 192.168.1.0/24 999.1.1.1",
        "version 1.2.3.4, v10.0.19041.1, Chrome/120.0.6099.71, lib==4.12.0.88, 1.3.6.1.4.1",
        "3.1.2.4 Payment terms, under Section 4.2.1.3",
        "a[1::2] a[1000::2] std::vector Face::add 12:30:45 12:30:45:10",
        "da39a3ee5e6b4b0d3255bfef95601890afd80709 550E8400-E29B-41D4-A716-446655440000",
        "INV-219-09-9999, order 44051401359, /runs/44051401359, SKU AB123456C",
        "$1,234,567.89 or 1.234.567,89 € or 123 456 789",
        "PERSON_k3x9w2mb wrote to EMAIL_ADDRESS_12345678",
    ],
)
def test_look_alikes_stay(finds, text):
    finds(text)


@pytest.mark.parametrize(
    ("type_", "marked"),
    [
        ("DATE_TIME", "On ⟦3 May 2026⟧, ⟦2027-01-02T03:04:05Z⟧ and ⟦Jan 5th⟧ at ⟦9:30 pm⟧; we may 1.2.3."),
        ("URL", "See ⟦https://kelp.example/a_(b)?c=1⟧, (⟦www.elm.example⟧). Not pd.read_csv."),
        ("USERNAME", "Ask @⟦ana_v⟧, username: ⟦bo_lind7⟧; the user is away. @app.route"),
    ],
)
def test_optional_types_are_found_only_when_asked_for(finds, type_, marked):
    finds(marked, type_, patterns=Patterns([type_]))
    finds(marked.replace("⟦", "").replace("⟧", ""))
