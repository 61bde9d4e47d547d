"""What docagent knows of each language that it does not parse: file names, and patterns for one line of text."""

from typing import NamedTuple


class Ecosystem(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]  # Endings of the manifest's file name.
    install: str  # With the manifest's {name}, {version} and {group}.
    # Patterns for a line that declares something public. Each finds `name`.
    type: str
    function: str
    scope: str = ""  # A line that opens a block of another type's methods.
    test: str = r"^\s*(?:@Test|\[(?:Test|Fact|Theory)|(?:public )?(?:func|fun|function|def) test|(?:it|test)[ (][\"'])"


_MODIFIERS = r"(?:(?:static|final|abstract|sealed|open|data|case|partial|readonly|async|override|suspend|inline) )*"
_TYPES = r"(?:class|interface|enum|record|struct|trait|object|protocol|actor) (?P<name>\w+)"
_KEYWORD_TYPE = rf"(?:public )?{_MODIFIERS}{_TYPES}"
_KEYWORD_FUNCTION = rf"(?:public )?{_MODIFIERS}(?:fun|func|function|def) (?:<[^>]*> )?(?:\w+\.)?(?P<name>[^\W_]\w*)"
_TYPED_FUNCTION = r"(?:public|default) [^=(]*?(?P<name>\w+)(?:<[\w, ]*>)?\("
_C_TYPE = r"(?:typedef )?(?:class|struct|enum) (?:\w+ )?(?P<name>[^\W_]\w*)\s*(?:[{:]|$)"
_C_FUNCTION = (
    r"(?!static|return|else|typedef|throw|case|new)\w[\w:<>,]*(?:\([\w *]+\))?[ *&]+"
    r"(?:[\w:<>]+[ *&]+)*(?P<name>[^\W_]\w*) ?\("
)
_MAVEN = ("pom.xml", "build.gradle", "build.gradle.kts")
_FROM_MAVEN = "mvn dependency:get -Dartifact={group}:{name}:{version}"
_CMAKE = ("CMakeLists.txt", "meson.build")
_OTHER_SUFFIXES = (
    ".adb .bash .clj .cljs .cr .dart .el .elm .erl .f90 .fs .gleam .groovy .hs .jl .lisp .lua .ml .nim .pas .pl .pm"
    " .ps1 .r .R .rkt .scm .sh .sol .tcl .vb .vim .zig .zsh"
)

ECOSYSTEMS = {
    "ruby": Ecosystem(
        "Ruby",
        (".rb",),
        (".gemspec",),
        "gem install {name}",
        type=r"(?:class|module) (?:\w+::)*(?P<name>[A-Z]\w*)",
        function=r"def (?:\w+\.)?(?P<name>[^\W_]\w*)",
    ),
    "java": Ecosystem("Java", (".java",), _MAVEN, _FROM_MAVEN, rf"public {_MODIFIERS}@?{_TYPES}", _TYPED_FUNCTION),
    "kotlin": Ecosystem("Kotlin", (".kt",), _MAVEN, _FROM_MAVEN, _KEYWORD_TYPE, _KEYWORD_FUNCTION),
    "scala": Ecosystem("Scala", (".scala",), ("build.sbt",), "", _KEYWORD_TYPE, _KEYWORD_FUNCTION),
    "csharp": Ecosystem(
        "C#", (".cs",), (".csproj",), "dotnet add package {name}", rf"public {_MODIFIERS}{_TYPES}", _TYPED_FUNCTION
    ),
    "php": Ecosystem("PHP", (".php",), ("composer.json",), "composer require {name}", _KEYWORD_TYPE, _KEYWORD_FUNCTION),
    "swift": Ecosystem(
        "Swift", (".swift",), ("Package.swift",), "", _KEYWORD_TYPE, _KEYWORD_FUNCTION, r".*extension (?P<name>\w+)"
    ),
    "elixir": Ecosystem(
        "Elixir", (".ex", ".exs"), ("mix.exs",), "", r"defmodule (?:\w+\.)*(?P<name>\w+)", _KEYWORD_FUNCTION
    ),
    "cpp": Ecosystem("C++", (".hpp", ".hh", ".cpp", ".cc", ".h"), _CMAKE, "", _C_TYPE, _C_FUNCTION),
    "c": Ecosystem("C", (".h", ".c"), _CMAKE, "", _C_TYPE, _C_FUNCTION),
    "text": Ecosystem(
        "",
        tuple(_OTHER_SUFFIXES.split()),
        (),
        "",
        _KEYWORD_TYPE,
        r"(?:(?:pub fn|function|sub|proc|\(defn) (?:\w+[.:])?|(?=\w+(?:\(\) ?\{| ?<- ?function| :: )))(?P<name>\w+)",
    ),
}
