"""Draws docs/shell.svg from a real run of `cellsh --demo` at a pseudo-terminal.

Usage: python3 docs/picture.py [CELLSH]

It needs tmux, which plays the terminal. CELLSH is the program to run, by default the one on PATH.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from html import escape
from pathlib import Path

COLUMNS = 120
ROWS = 80
PATIENCE_SECONDS = 30

PROMPT = "cellsh>"
QUESTION = "[N] Deny:"
# Each line to type, and how the screen ends once cellsh has dealt with it.
SCRIPT = [
    ("/queue", PROMPT),
    ("/freshdesk_update_ticket ticket_id=255,264,267 agent=marco", PROMPT),
    ("/undo", PROMPT),
    ('/freshdesk_reply_to_ticket ticket_id=298 body="We have refunded the second charge."', QUESTION),
]

FONT = "'DejaVu Sans Mono', Menlo, Consolas, monospace"
FONT_SIZE = 14
CHARACTER_WIDTH = 8.43
LINE_HEIGHT = 19
MARGIN = 20
BACKGROUND, PRINTED, ASKED, TYPED = "#1b1f27", "#c9d1d9", "#7ee787", "#ffd479"


class Terminal:
    """A tmux server of its own, with one window."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.socket), *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p").rstrip()

    def wait_for(self, ending: str, unlike: str = "") -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (screen := self.screen()) == unlike or not screen.endswith(ending):
            if time.monotonic() > deadline:
                sys.exit(f"The screen doesn't end with {ending!r}:\n{screen}")
            time.sleep(0.1)

    def submit(self, line: str, ending: str) -> None:
        self.tmux("send-keys", "-l", line)
        self.wait_for(line)
        typed = self.screen()
        self.tmux("send-keys", "Enter")
        self.wait_for(ending, unlike=typed)


def record(cellsh: str) -> list[str]:
    """The lines on the screen after the script has been typed, in an empty home."""
    with tempfile.TemporaryDirectory() as home:
        terminal = Terminal(Path(home, "tmux"))
        command = ["env", f"HOME={home}", f"CELLSH_HOME={home}/cellsh", cellsh, "--demo"]
        terminal.tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *command)
        try:
            terminal.wait_for(PROMPT)
            for line, ending in SCRIPT:
                terminal.submit(line, ending)
            return terminal.screen().splitlines()
        finally:
            terminal.tmux("kill-server")


def span(text: str, colour: str) -> str:
    return f'<tspan fill="{colour}">{escape(text)}</tspan>'


def coloured(line: str) -> str:
    """The line as SVG text, with a prompt and what was typed at it picked out."""
    for mark in (PROMPT, QUESTION):
        before, found, typed = line.partition(mark)
        if found:
            return span(before + found, ASKED) + span(typed, TYPED)
    return escape(line)


def draw(lines: list[str]) -> str:
    width = round(max(map(len, lines)) * CHARACTER_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    texts = [
        f'<text x="{MARGIN}" y="{MARGIN + FONT_SIZE + row * LINE_HEIGHT}" xml:space="preserve">{coloured(line)}</text>'
        for row, line in enumerate(lines)
        if line
    ]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        "<title>cellsh --demo: the queue, a plan, its undo, and the question before a reply</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        f'<g font-family="{FONT}" font-size="{FONT_SIZE}" fill="{PRINTED}" style="white-space: pre">',
        *texts,
        "</g>",
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "cellsh"
    cellsh = shutil.which(name) or sys.exit(f"There is no program {name}.")
    Path(__file__).with_name("shell.svg").write_text(draw(record(cellsh)), encoding="utf-8")


if __name__ == "__main__":
    main()
