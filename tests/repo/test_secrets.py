import random

import pytest

from benchmarks import masking
from docagent.repo import Repo
from docagent.repo.secrets import MASK, mask, secrets_in

# Put together here, so that this file trips no secret scanner.
RANDOM = "q7Zk2Lw9Xc4Vb8Nm1As6Df3Gh5Jt0Ry7Ue2Io9Pp4"
TOKENS = [
    "AKIA" + RANDOM[:16].upper(),
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM,
    "glpat-" + RANDOM[:20],
    "sk-proj-" + RANDOM,
    "sk-ant-api03-" + RANDOM,
    "sk_live_" + RANDOM,
    "xoxb-" + "1234567890-" * 2 + RANDOM[:24],
    "https://hooks.slack.com/services/" + "T01/B02/" + RANDOM[:24],
    f"SG.{RANDOM[:22]}.{RANDOM}Zz",
    "pypi-AgEIcHlwaS5vcmc" + RANDOM * 2,
    "AIza" + RANDOM[:35],
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_known_token_is_masked_whole_whatever_a_comment_says(token):
    assert mask(f"use({token!r})  # pragma: allowlist secret") == f"use('{MASK}')  # pragma: allowlist secret"
    assert mask(f"キーは{token}です") == f"キーは{MASK}です"


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('DB_PASSWORD = "{}"', "hunter2!x"),
        ('password = "{}"', "correct-horse-battery"),
        ('passphrase = "{}"', "correct horse battery staple"),
        ("{{'db_password': '{}'}}", "My dog has 3 legs!"),
        ("SECRET_KEY = '{}'", "django-insecure-k#2(x9!m$w=7q@z)4v&n8"),
        ('{{"client_secret": "{}"}}', RANDOM),
        ('config["apiKey"] = "{}"', RANDOM),
        ('const authToken: string = "{}";', RANDOM),
        ('aws_secret_access_key = "{}"', "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzQhTkwpLdS"),
        ('key = b"{}"', RANDOM),
        ('os.environ.get("API_KEY", "{}")', RANDOM),
        ("export SERVICE_TOKEN={}\n", "abcdef123456ghijk"),
        ("  password: {}\n", RANDOM),
        ("https://example.com/?api_key={}&page=2", RANDOM),
        ("postgres://admin:{}@db.example.com/app", "s3cr@t!pw"),
        ("redis://:{}@cache:6379", "opensesame"),
        ('connect("host=db user=app password={} sslmode=require")', "Winter2025"),
        ("PASSWORD3 = '{}'", "$k8Lm2#pQ9zX"),
        ("    POSTGRES_PASSWORD: {}\n", "Spring2026!"),
        ("https://discord.com/api/webhooks/{}", f"112233445566778899/{RANDOM}"),
        ("SECRET_KEY = '{}'", "django-insecure-k#2%(x9!m$w=7q@z%s)4v&n8"),
        ("Authorization: Bearer {}", RANDOM),
        ("//registry.example.com/:_authToken={}", RANDOM),
    ],
)
def test_a_real_looking_value_is_masked_and_its_surroundings_stay(line, secret):
    masked = mask(line.format(secret))
    assert masked == line.format(MASK)
    assert mask(masked) == masked


@pytest.mark.parametrize("layout", ["{}\n", '    "{}\\n"\n', "{}\\n", "# {}\r\n"])
@pytest.mark.parametrize("is_cut_off", [False, True])
def test_a_private_key_is_masked_and_the_lines_keep_their_numbers(layout, is_cut_off):
    kind = "RSA PRIVATE" + " KEY-----"
    lines = [f"-----BEGIN {kind}", RANDOM, RANDOM[::-1], *([] if is_cut_off else ["Qx9=", f"-----END {kind}"])]
    text = "".join(map(layout.format, lines)) + "print(certificate)\n"
    assert mask(text) == text.replace(RANDOM, MASK).replace(RANDOM[::-1], MASK).replace("Qx9=", MASK)


@pytest.mark.parametrize(
    "code",
    [
        'password = os.environ["DB_PASSWORD"]',
        'login(password="secret", token="your-token-here", api_key="<API_KEY>")',
        'PASSWORD_FIELD = "password_hash"; TOKEN = "X-Auth-Token"; SECRET_KEY = "APP_SECRET_KEY"',
        'session({ password: "a_password_longer_than_32_characters" })',
        'errors = {"password": "Enter at least 8 characters."}',
        'labels = {"password": "Confirm password", "secret": "This field is required"}',
        'token = base64_encoded_value\nsecret: Uint8Array\nkey = "sha256_fingerprint_v2"',
        'bypass = "release-2024-01"; sorted(rows, key="utf8mb4_general_ci")',
        'auth = "myapp.auth.OAuth2Backend"; secret = "/run/secrets/database"',
        'f"postgres://{user}:{password}@{host}" or "mysql://user:pass@localhost:3306"',
        'if pem.startswith("-----BEGIN PRIVATE KEY-----"):\n    load(pem)\nend = "-----END PRIVATE KEY-----"',
        "pip install scikit-learn task-queue-with-a-long-name-2 # 8.8.8.8",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask(code) == code


SETTINGS = {
    "app/settings.py": f'DB_PASSWORD = "Winter2025"\nclient = Client("ghp_{RANDOM[:36]}")\n',
    "compose.yml": "url: postgres://postgres:postgres@db/app\nPOSTGRES_PASSWORD: Spring2026!\n",
    "tests/test_login.py": f'login(password="s3cretpw1")\nSTAGING_TOKEN = "{RANDOM[::-1]}"\n',
    "README.md": 'connect(api_key="a1b2c3d4e5f6a7b8")\n',
    "app/client.py": '"""connect(api_key="a1b2c3d4e5f6a7b8")"""\n',
}


@pytest.mark.parametrize(
    ("output", "holders"),
    [
        ("{'host': 'db', 'pw': 'Winter2025'}", ["app/settings.py"]),
        (f"Spring2026! and ghp_{RANDOM[:36]}", ["app/settings.py", "compose.yml"]),
        (RANDOM[::-1], ["tests/test_login.py"]),
        (f"Cache key: {RANDOM[5:]}, password=Autumn2027, ghp_{RANDOM[2:38]}", []),
        ("postgres s3cretpw1 a1b2c3d4e5f6a7b8 password secret Winter20255", []),
    ],
)
def test_output_is_secret_only_where_it_shows_a_secret_of_the_repository(make_repo, output, holders):
    root = make_repo(SETTINGS)
    assert secrets_in(Repo(root), output) == secrets_in(Repo(root), output) == holders
    assert secrets_in(Repo(root), output, given=f"print({output!r})") == []


def test_a_secret_that_is_added_or_removed_is_noticed(make_repo):
    root = make_repo({"a.py": ""})
    for text, holders in [("", []), ("PASSWORD = 'Winter2025'", ["a.py"]), ("PASSWORD = 'Summer2025'", [])]:
        (root / "a.py").write_text(text)
        assert secrets_in(Repo(root), "Winter2025") == holders


def test_nearly_every_made_up_secret_is_masked():
    assert len(masking.missed(seed=0)) <= 4


def test_every_generated_django_key_is_masked():
    rng = random.Random(0)
    for _ in range(2000):
        key = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", k=50))
        assert mask(f"SECRET_KEY = '{key}'") == f"SECRET_KEY = '{MASK}'"
