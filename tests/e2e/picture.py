"""Draws a terminal's screen as a picture: save(terminal.screen(styles=True), "x.png")."""

import re
import unicodedata

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 9, 19
BASIC = ["#1b1d22", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#c8ccd4",
         "#6b717d", "#f0838b", "#b0dc90", "#f0d090", "#80c0ff", "#d898ee", "#70d0dc", "#ffffff"]
# Which of the cell's left, right, upper and lower halves each box-drawing character joins.
LINES = {"─": "lr", "│": "ud", "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu", "└": "ru", "┌": "rd",
         "┐": "ld", "┘": "lu", "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud"}


def indexed(number):
    if number < 16:
        return BASIC[number]
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    return tuple(55 + 40 * n if n else 0 for n in
                 ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6))


def apply_sgr(style, parameters):
    codes = [int(code.partition(":")[0] or 0) for code in parameters.split(";")]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style.clear()
        elif code in (38, 48, 58):
            style[code] = (indexed(codes.pop(0)) if codes.pop(0) == 5
                           else tuple(codes.pop(0) for _ in range(3)))
        elif code in (39, 49):
            style.pop(code - 1, None)
        elif code >= 30 and code % 10 < 8 and code // 10 in (3, 4, 9, 10):
            style[38 if code // 10 in (3, 9) else 48] = indexed(code % 10 + 8 * (code >= 90))
        else:
            style[code] = True


def cells(screen):
    """Yields (column, row, character, style), where a style is keyed by SGR numbers."""
    style = {}
    for row, line in enumerate(screen.splitlines()):
        col = 0
        for parameters, char in re.findall(r"\x1b\[([0-9;:]*)m|([^\x0e\x0f])", line):
            if not char:
                apply_sgr(style, parameters)
            elif unicodedata.category(char) not in ("Mn", "Cf"):
                yield col, row, char, dict(style)
                col += 2 if unicodedata.east_asian_width(char) in "WF" else 1


def draw_character(draw, x, y, char, colour, font):
    if char in LINES:
        middle = (x + WIDTH // 2, y + HEIGHT // 2)
        ends = {"l": (x, middle[1]), "r": (x + WIDTH, middle[1]), "u": (middle[0], y),
                "d": (middle[0], y + HEIGHT)}
        for half in LINES[char]:
            draw.line([middle, ends[half]], colour)
    elif "▁" <= char <= "█":
        draw.rectangle([x, y + HEIGHT - HEIGHT * (ord(char) - 0x2580) // 8, x + WIDTH - 1,
                        y + HEIGHT - 1], colour)
    elif "\u2800" <= char <= "\u28ff":
        for bit, (across, down) in enumerate([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2),
                                              (0, 3), (1, 3)]):
            left, top = x + 1 + 4 * across, y + 1 + int(4.75 * down)
            if ord(char) >> bit & 1:
                draw.rectangle([left, top, left + 2, top + 2], colour)
    else:
        draw.text((x, y), char, colour, font)


def save(screen, path):
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", 15) for face in ("", "-Bold")]
    drawn = list(cells(screen))
    image = Image.new("RGB", ((max(cell[0] for cell in drawn) + 1) * WIDTH,
                              len(screen.splitlines()) * HEIGHT), BASIC[0])
    draw = ImageDraw.Draw(image)
    for col, row, char, style in drawn:
        ink, ground = style.get(38, BASIC[8 if 2 in style else 7]), style.get(48, BASIC[0])
        if 7 in style:
            ink, ground = ground, ink
        x, y = col * WIDTH, row * HEIGHT
        draw.rectangle([x, y, x + WIDTH - 1, y + HEIGHT - 1], ground)
        draw_character(draw, x, y, char, ink, fonts[1 in style])
        if 4 in style:
            draw.line([x, y + HEIGHT - 2, x + WIDTH, y + HEIGHT - 2], ink)
    image.save(path, optimize=True)
