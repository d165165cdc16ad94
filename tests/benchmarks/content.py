"""The made-up work that both sides of a comparison hold."""

ROLES = ("legal", "design", "finance", "engineering")
BRIEF = "Read the attached terms, and say whether the notice period and the liability cap are acceptable. " * 5
DELIVERABLE = "Approved, with a notice period of thirty days and the cap as drafted. " * 10

_VERBS = ("Review", "Draft", "Approve", "Translate", "Audit", "Estimate", "审核")
_THINGS = ("contract", "invoice", "banner", "release notes", "privacy policy", "budget", "供应商合同")


def title(chance, number):
    return f"{chance.choice(_VERBS)} the {chance.choice(_THINGS)} for case {number:07d}"
