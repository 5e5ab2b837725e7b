import pytest

# Keys are put together here, so that secret scanners leave this file alone.
RANDOM = "q7Xv2LmB9tKc4RzW8nHd3YpF6sJg5AeU1iOw"


@pytest.mark.parametrize(
    "key",
    [
        *(
            prefix + RANDOM
            for prefix in ["sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "glpat-", "hf_"]
        ),
        "AKIA" + RANDOM[:16].upper(),
        "AIza" + RANDOM[:35],
        "xoxb-" + "2041-77310-" + RANDOM[:24],
        f"SG.{RANDOM[:22]}.{RANDOM}",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.{RANDOM}",
    ],
)
def test_a_providers_key_needs_no_label(finds, key):
    finds(f"It fails with ⟦{key}⟧.", "SECRET")


@pytest.mark.parametrize("end", ["\n-----END RSA PRIVATE KEY-----\nWhy?", "\n\nWhy does it fail?"])
def test_a_private_key_is_found_even_when_cut_short(finds, end):
    last = "\nAb3=" if "END" in end else ""
    finds(f"-----BEGIN RSA PRIVATE KEY-----\n⟦{RANDOM}+/\n{RANDOM}{last}⟧{end}", "SECRET")


@pytest.mark.parametrize(
    "marked",
    [
        'df = pd.read_csv("a.csv")\nurl = "postgresql://app:⟦s3cr3t⟧@db.internal.example:5432/shop"',
        "redis://:⟦p@ss-w0rd⟧@cache.example/0",
        "password=⟦swordfish⟧",
        "DB_PASSWORD=⟦Tr0ub4dor&3⟧\nDEBUG=1",
        "Server=db;User Id=sa;Password=⟦Xk9!mm2⟧;Encrypt=true",
        "/login?user=a&password=⟦hunter2⟧&next=/",
        'connect(password="⟦correct horse battery⟧", port=1)',
        "db:\n  password: ⟦swordfish⟧\n  port: 5432",
        "[db]\npassword = ⟦swordfish⟧",
        "  password = ⟦Hunter2!⟧",
        "const dbPassword: string = '⟦letmein⟧';",
        "'password' => '⟦letmein⟧',",
        'os.environ["PGPASSWORD"] = "⟦letmein⟧"',
        "<password>⟦letmein⟧</password>",
        '<add key="Password" value="⟦letmein⟧"/>',
        "- name: DB_PASSWORD\n  value: ⟦letmein⟧",
        "CREATE USER a IDENTIFIED BY '⟦letmein⟧';",
        "ALTER ROLE a WITH PASSWORD '⟦letmein⟧';",
        'user.setPassword("⟦Hunter2⟧")',
        "tool --password ⟦hunter2⟧ && mysql -u root -p⟦hunter3⟧ && curl -u ana:⟦hunter4⟧ x",
        "My password is ⟦swordfish⟧.",
        "The password for the staging box is ⟦Blue42sky!⟧ if you need it.",
        "I changed my password to ⟦Winter2026⟧, but it fails.",
        "**Password:** ⟦Pa$$w0rd(1)⟧",
        "password: ⟦P@ssword⟧",
        'password="⟦)6RJMj!yB(⟧"',
        "password: ⟦(5Ajc*OB!%⟧",
        "Password:\n\n⟦Hunter22⟧\nPassword:\nE2E: yes",
        "DB_PASS=⟦letmein⟧ JWT_SECRET=⟦supersecret⟧",
        'The wifi password\'s ⟦bluebird77⟧; the password "⟦bluebird⟧" fails.',
        "seed phrase: ⟦oak kite moss lamp fern dusk coal reed plum tide wool harp⟧.",
        f"Cookie: ⟦sid={RANDOM}; theme=dark⟧\nGET /maps?key=⟦{RANDOM}⟧&q=1",
        'password = "⟦$ecretSauce9⟧"',
        "Mein Passwort lautet ⟦Sonne!23⟧. Mot de passe : ⟦Lune#45⟧",
        "密码是⟦abc12345⟧，谢谢 비밀번호는 ⟦qwer1234⟧입니다",
        "My PIN is ⟦4821⟧ and the verification code: ⟦771204⟧",
        "api_key: ⟦9f8e7d6c5b4a39281706⟧",
        f"Authorization: Bearer ⟦{RANDOM}⟧",
        "Authorization: Basic ⟦YW5hOmh1bnRlcjI=⟧",
        f"MAPS_KEY=⟦{RANDOM}⟧ API_KEY_STAGING=⟦{RANDOM}⟧",
        f"aws_secret_access_key = ⟦{RANDOM}/+aB⟧",
        f"https://hooks.slack.com/services/⟦T01/B02/{RANDOM}⟧",
    ],
)
def test_a_secret_is_found_without_its_label_or_quotes(finds, marked):
    finds(marked, "SECRET")


@pytest.mark.parametrize(
    "text",
    [
        "def login(user: str, password: str, token: Optional[str] = None):",
        "class A:\n    password: SecretStr\n    api_key: str | None\n    secret: Uint8Array;",
        "    token = get_token()\n    password = hashed\n    self.password = password\n    pwd = os.getcwd()",
        "connect(password=password, api_key=settings.API_KEY, secret=s3_secret)",
        'password = os.environ["DB_PASSWORD"]; password = getpass("Password: ")',
        'print("password: " + p + ".")',
        "api_key=${KEY} password=$PASS token={{ token }} password=<password> password=%s",
        'api_key = "your-api-key"; api_key="sk-xxxxxxxxxxxxxxxxxxxxxxxx"; password = "********"',
        "postgres://user:password@localhost/db postgres://u:${PW}@db/x http://host:8080/a@b",
        "The password is incorrect. My password is expired. Password: required",
        "password: The user's password.",
        "Passwords must have 8 characters. I forgot my password again! What is the pass rate?",
        "password_min_length = 12345; max_tokens=100000; token: ETH",
        f"next_page_token={RANDOM} cache_key={RANDOM} public_key={RANDOM}",
        "risk-adjusted-return-2027 sk-learn-model-selection-guide hf_hub_download",
        "if password == confirm:\n    pass\nx1234 = 5",
        'def f(api_keys: AdminAPIKeys): you can pass "inline=False"; encryptionKey: "arn:aws:kms:eu:1:key/2"',
        "| password | string | yes |",
        "fields = [('user', 'password'), ('name', 'email_2fa')]",
        "call mcp__9b2f6c1e-47ad-4e08-b3c5-d19a7e60f2c4__search or mcp__9b2f6c1e-47ad-4e08-b3c5-d19a7e60f2c4__getPage",
    ],
)
def test_code_placeholders_and_prose_are_not_secrets(finds, text):
    finds(text)
