"""What is worth knowing about a source or a name that was typed, before it goes into a manifest."""

from collections.abc import Iterable, Sequence

from skillpm.engine.choose import Typed
from skillpm.engine.state import read_state
from skillpm.engine.trust import outside_path
from skillpm.errors import some
from skillpm.resolvers.kinds import resolver_type
from skillpm.scope.scope import Scope


def source_warnings(scope: Scope, sources: Sequence[Typed]) -> list[str]:
    warnings = []
    for source in (typed.source for typed in sources):
        if outside_path(scope, source):
            warnings.append(f"{source.label} is outside this project, so teammates will not have it")
        if source.private_url:
            way = resolver_type(source).sign_in
            warnings.append(f"the credential in the address of {source.label} is not saved; later fetches need {way}")
    return warnings


def disabled_warnings(scope: Scope, names: Iterable[str]) -> list[str]:
    """A name stays disabled when its skill is removed, so it may have been forgotten."""
    state = read_state(scope)
    disabled = [name for name in names if state.placement.is_disabled(name, state.lock.skills.get(name))]
    if not disabled:
        return []
    return [f"you have disabled {some(disabled)}, so you get no copy until {scope.command('enable', *disabled)}"]
