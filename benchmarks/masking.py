"""How many made-up secrets masking finds, and how much of ordinary source it hides.

Usage: python -m benchmarks.masking [--seed N] [FOLDER...]
"""

import argparse
import random
import string
import uuid
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from docagent.repo.secrets import mask

Maker = Callable[[random.Random], str]

LETTERS = string.ascii_letters + string.digits
WORDS = ("Winter", "falcon", "Harbor", "maple", "Orbit", "tiger", "Velvet", "copper", "Juniper", "lantern")
SOURCES = (".py", ".pyi", ".js", ".ts", ".mjs", ".toml", ".cfg", ".yml", ".yaml", ".md", ".rst")
EACH = 4


def drawn(length: int, alphabet: str = LETTERS, start: str = "") -> Maker:
    return lambda rng: start + "".join(rng.choices(alphabet, k=length))


def hexadecimal(length: int, start: str = "") -> Maker:
    return drawn(length, "0123456789abcdef", start)


def chosen(rng: random.Random) -> str:
    word, other = rng.sample(WORDS, 2)
    year = rng.randrange(1970, 2028)
    return rng.choice([f"{word}{year}", f"{word}{year}!", f"{word}{other}{year % 100}", f"{word}_{other}#{year % 10}"])


def generated(rng: random.Random) -> str:
    return drawn(rng.randrange(12, 25), LETTERS + "!#$%*+-^_")(rng)


def password(rng: random.Random) -> str:
    return rng.choice([chosen, generated])(rng)


def phrase(rng: random.Random) -> str:
    return rng.choice(" -").join(rng.sample(WORDS, 4)).lower()


def encoded(rng: random.Random) -> str:
    return b64encode(rng.randbytes(32)).decode()


def identifier(rng: random.Random) -> str:
    return str(uuid.UUID(bytes=rng.randbytes(16), version=4))


# Each place has `@@` where the secret stands.
KINDS: list[tuple[str, Maker]] = [
    ('DSN = "host=db user=app password=@@ sslmode=require"', password),
    ('"Default": "Server=db;User Id=sa;Password=@@;Encrypt=true"', password),
    ('pyodbc.connect("DRIVER={SQL Server};UID=app;PWD=@@")', chosen),
    ("url = jdbc:mysql://db/app?user=app&password=@@&useSSL=true", chosen),
    ('BROKER = "amqp://worker:@@@queue:5672/"', password),
    ("PASSWORD3 = '@@'", generated),
    ("    POSTGRES_PASSWORD: @@", password),
    ("      - MYSQL_ROOT_PASSWORD=@@", password),
    ("- name: DB_PASSWORD\n  value: @@", password),
    ("ENV ADMIN_PASSWORD @@", password),
    ("[smtp]\nuser = mailer\npassword = @@", password),
    ("spring.datasource.password=@@", password),
    ("<server><password>@@</password></server>", password),
    ('<add key="SmtpPassword" value="@@" />', password),
    ('const options = { user: "app", pass: "@@" };', password),
    ('dbPassword := "@@"', password),
    ('const ADMIN_PWD: &str = "@@";', password),
    ('def connect(host, passwd="@@"):', password),
    ('os.getenv("REDIS_PASSWORD", "@@")', password),
    ('const secret = process.env.SESSION_SECRET || "@@";', generated),
    ('requests.get(url, auth=("deploy", "@@"))', password),
    ('server.login("mailer@example.com", "@@")', password),
    ("curl -u deploy:@@ https://ci.example/job", chosen),
    ("mysqldump -u root -p@@ shop", chosen),
    ("docker login --username ci --password @@", password),
    ("sshpass -p '@@' ssh deploy@host", password),
    ("CREATE USER app WITH PASSWORD '@@';", password),
    ("ALTER USER app IDENTIFIED BY '@@';", password),
    ("requirepass @@", password),
    ('GPG_PASSPHRASE = "@@"', phrase),
    ("SECRET_KEY = '@@'", drawn(50, string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", "django-insecure-")),
    ('app.secret_key = b"@@"', hexadecimal(32)),
    ('Fernet(b"@@")', encoded),
    ('"DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=@@;"', encoded),
    ("https://shop.blob.example/a.zip?sv=2024&sig=@@", drawn(44)),
    ('headers = {"X-Api-Key": "@@"}', identifier),
    ('headers = {"Authorization": "Basic @@"}', encoded),
    ("HEROKU_API_KEY=@@", identifier),
    ('DD_API_KEY_PROD = "@@"', hexadecimal(32)),
    ('sentry_sdk.init("https://@@@o1.ingest.example/2")', hexadecimal(32)),
    ('post("https://discord.com/api/webhooks/112233445566778899/@@")', drawn(68)),
    ('post("https://hooks.slack.com/services/T024BE7LD/B01N2K3M4/@@")', drawn(24)),
    ('post("https://chat.example/hooks/@@")', drawn(26, string.ascii_lowercase + string.digits)),
    ('post("https://shop.webhook.office.com/webhookb2/@@/IncomingWebhook")', identifier),
    ('get("https://api.telegram.org/bot@@/getMe")', drawn(33, start="712345678:AA")),
    ('Github("@@")', drawn(36, start="ghp_")),
    ('OpenAI("@@")', drawn(100, start="sk-proj-")),
    ('Client("@@")', hexadecimal(32, "shpat_")),
    ("aws_secret_access_key = @@", drawn(40, LETTERS + "/+")),
    ("    client-key-data: @@", encoded),
]


def made_up(seed: int) -> Iterator[tuple[str, str]]:
    """Each text with the secret in it."""
    rng = random.Random(seed)
    for place, make in KINDS:
        for _ in range(EACH):
            secret = make(rng)
            yield place.replace("@@", secret, 1) + "\n", secret


def missed(seed: int) -> list[str]:
    """A secret counts as missed if any six of its characters in a row are left."""
    return [
        text
        for text, secret in made_up(seed)
        if any(secret[at : at + 6] in mask(text) for at in range(len(secret) - 5))
    ]


def changed_lines(folder: Path) -> tuple[int, list[str]]:
    total, changed = 0, []
    for file in sorted(file for file in folder.rglob("*") if file.suffix in SOURCES):
        with suppress(OSError, UnicodeError):
            text = file.read_text(encoding="utf-8")
            pairs = list(zip(text.split("\n"), mask(text).split("\n"), strict=True))
            total += len(pairs)
            changed += [f"{file.name}: {old.strip()[:150]}" for old, new in pairs if old != new]
    return total, changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    misses, total = missed(arguments.seed), len(KINDS) * EACH
    print(*misses, f"Masked {total - len(misses)} of {total} secrets.", sep="")
    for folder in arguments.folders:
        lines, changed = changed_lines(folder)
        print(*changed, f"{folder}: {len(changed)} of {lines:,} lines changed.", sep="\n")


if __name__ == "__main__":
    main()
