"""The parser that a setting names."""

from wordsight.models.text.parsers import Parser
from wordsight.settings.rewriting import BUILT_IN_PARSER


def load_parser(name: str) -> Parser:
    if name == BUILT_IN_PARSER:
        from wordsight.models.text.parsers.rules import RuleParser

        return RuleParser()
    from wordsight.models.text.parsers.dependencies import SpacyParser

    return SpacyParser(name)
