"""What a skill costs in a model's context."""


def estimate_tokens(text: str) -> int:
    """Four bytes a token, which is how Codex counts."""
    return -(-len(text.encode(errors="replace")) // 4)
