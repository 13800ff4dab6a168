"""Which code made a result."""

import subprocess


def commit() -> str:
    """The checkout's commit, with `+edits` if its source differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    head = git("rev-parse", "--verify", "--short=10", "HEAD")
    edited = git("status", "--porcelain", "--", "src")
    return head + "+edits" * bool(edited) if head else "none"
