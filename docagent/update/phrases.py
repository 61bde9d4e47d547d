"""The few sentences that docagent itself puts on a page."""

import re
from urllib.parse import quote

from docagent.check.labels import language_key
from docagent.page.markdown import escape, fence, inline_code
from docagent.repo.secrets import mask
from docagent.update.context import RunContext
from docagent.update.links import Links

PHRASES = {
    "english": {
        "title": "Getting started with {name}",
        "install": "Install {name}:",
        "install_on": "You need {runtime}. In an empty folder, install {name}:",
        "in_order": "Run the examples in order. Later ones may build on earlier ones.",
        "running": "Each example is a whole program. Save it as {file}, and run it with {command}.",
        "offline": "docagent assembled this page without a model, from the project's own examples and docstrings.",
        "use": "Use {name}",
        "finish": "Where to go next",
    },
    "japanese": {
        "title": "{name} 入門",
        "install": "{name} をインストールします。",
        "install_on": "{runtime} が必要です。空のフォルダーで {name} をインストールします。",
        "in_order": "例は上から順に実行してください。前の例の続きになっているものがあります。",
        "running": "例はそれぞれ独立したプログラムです。{file} として保存し、{command} で実行してください。",
        "offline": "このページは、docagent がモデルを使わずに、プロジェクトの例と docstring から組み立てました。",
        "use": "{name} を使う",
        "finish": "次のステップ",
    },
}


def phrase(key: str, language: str, **values: str) -> str:
    return PHRASES.get(language_key(language), PHRASES["english"])[key].format(**values)


def stock_intro(context: RunContext, *, offline: bool = False) -> str:
    """The opening of a page whose writer gives none."""
    manifest, language = context.survey.library.manifest, context.options.language
    name = escape(manifest.name)
    paragraphs = [f"# {phrase('title', language, name=name)}", escape(mask(manifest.description))]
    if manifest.install:
        key = "install_on" if manifest.runtime else "install"
        paragraphs += [
            phrase(key, language, name=name, runtime=escape(manifest.runtime)),
            fence(f"{manifest.new_project}\n{manifest.install}".lstrip(), "sh"),
        ]
    if command := manifest.running:
        file = manifest.example_file or command.split()[-1]
        paragraphs.append(phrase("running", language, file=inline_code(file), command=inline_code(command)))
    else:
        paragraphs.append(phrase("in_order", language))
    paragraphs.append(f"> {phrase('offline', language)}" if offline else "")
    return "\n\n".join(filter(None, map(str.strip, paragraphs)))


def stock_finish(context: RunContext) -> str:
    """The last section of such a page: where to read on."""
    options = context.options
    links = [
        f"[{escape(label)}]({quote(url, safe=':/?&=#%')})"
        for label, url in context.survey.library.manifest.links.items()
        if re.match(r"doc|home", label, re.IGNORECASE) and url.startswith("https://")
    ][:2]
    files, readme = Links(options.output, context), context.survey.readme
    if readme and files.can_reach(readme):
        links.append(f"[README]({files.to(readme)})")
    bullets = "\n".join(f"- {link}" for link in links)
    return f"## {phrase('finish', options.language)}\n\n{bullets}" if links else ""
