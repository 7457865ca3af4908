"""Fuzzy if-then rules that can be read, shown and evaluated."""

from randnets.rules.parts import Linear, Rule, SetClause, ThresholdClause, interactive_or
from randnets.rules.rule_base import RuleBase
from randnets.rules.translation import translate

__all__ = [
    "Linear",
    "Rule",
    "RuleBase",
    "SetClause",
    "ThresholdClause",
    "interactive_or",
    "translate",
]
