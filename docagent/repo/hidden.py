"""What is hidden even where no ignore file says so: credentials, and what tools keep beside the source."""

import os
import re

MAX_DEPTH = 100
NOT_SOURCE = frozenset({".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"})
_CREDENTIAL_FOLDERS = frozenset({".ssh", ".aws", ".azure", ".gnupg", ".kube", ".gcloud", ".secrets", ".terraform"})
_DATA = r"(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties)"
_CREDENTIAL_FILE = re.compile(
    rf"""(?:
        \.env(?:[._-].*|rc)? | \.flaskenv | \.dev\.vars | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|s3cfg|boto)
      | \.(?:git-credentials|dockercfg|my\.cnf|vault[-_](?:token|pass.*)|\w+_history) | kubeconfig
      | id_(?:rsa|dsa|ecdsa|ed25519)(?![\w-]*\.(?:pub|py|[jt]s)\b).*
      | \.?(?:credentials?|secrets?)(?:(?:\.\w+)?\.{_DATA})? | \.?token\.(?:json|txt) | auth\.(?:json|toml)
      | (?:client[-_]secrets?|service[-_]?account).*\.json
      | (?!ca-?(?:certs?|bundle)\.).*(?:
            \.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate) | [-_.](?:credentials|secrets)\.{_DATA}
        )
    )(?:\.(?:bak|backup|old|orig|save|swp)|~)?""",
    re.VERBOSE | re.DOTALL,
)
_TEMPLATE = re.compile(r"[._-](?:example|sample|template|dist)\b")


def why_folder_is_hidden(root: str, folder: str) -> str:
    """Judges the last segment of `folder`, which ends in a slash."""
    name = folder[:-1].rpartition("/")[2].lower()
    if name in _CREDENTIAL_FOLDERS:
        return "is in a folder of credentials"
    if name in NOT_SOURCE or os.access(f"{root}/{folder}pyvenv.cfg", os.F_OK):
        return "belongs to a tool or an installed package, not to the project"
    return ""


def is_credential_file(name: str) -> bool:
    name = name.lower()
    return bool(_CREDENTIAL_FILE.fullmatch(name)) and not _TEMPLATE.search(name)
