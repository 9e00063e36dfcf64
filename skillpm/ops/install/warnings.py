"""What is worth knowing about a source that was typed, before it goes into a manifest."""

from collections.abc import Sequence

from skillpm.engine.trust import outside_path
from skillpm.engine.typed import Typed, unsaved_warning
from skillpm.scope.scope import Scope


def source_warnings(scope: Scope, sources: Sequence[Typed]) -> list[str]:
    warnings = []
    for source in (typed.source for typed in sources):
        if outside_path(scope, source) and not scope.is_personal:
            warnings.append(f"{source.label} is outside this project, so teammates will not have it")
        if source.private_url:
            warnings.append(unsaved_warning(scope, source))
    return warnings
