"""The versions of the stages that both `index` and `prepare` make.

Raise one when the same settings and inputs would give other rows.
"""

VERSIONS = {"passages": 2, "phrases": 2, "index": 2}
