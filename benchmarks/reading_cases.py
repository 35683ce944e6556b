"""Draw charts, forms, screens, signs and memes with known answers, for `reading.py`."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter

Asked = Iterator[tuple[str, str | None, str | None]]  # question, type, answer

SUBJECTS = {
    "country": ["France", "Brazil", "Kenya", "Japan", "Canada", "India", "Norway", "Chile"],
    "crop": ["Wheat", "Rice", "Maize", "Barley", "Oats", "Millet", "Rye"],
    "year": [str(year) for year in range(2012, 2021)],
}
FIRMS = ["Northgate Tools Ltd", "Blue Heron Print", "ALDER & FINCH", "Harbour Freight Lines"]
GOODS = ["Desk lamp", "Cable set", "Paper, A4", "Wall bracket", "Ink cartridge", "Extension lead"]
PLACES = ["Lisbon", "Oslo", "Dublin", "Vienna", "Prague", "Madrid"]
NAMES = ["Maria Lopez", "Tom Becker", "Aisha Khan", "Li Wen", "Paul Okafor", "Nina Berg"]
SIGNS = ["NO ENTRY", "Fresh Bread", "ROAD\nCLOSED", "Lost Property", "KEEP LEFT", "Ferry\nTerminal"]
SIGNS += ["WET PAINT", "Quiet Please", "EXIT", "Open Daily", "BEWARE OF\nTHE DOG", "Taxi Rank"]
STREETS = ["Quarry Rd", "Marlowe St", "ELMHURST AVE", "Kingfisher Way", "Dunmore Lane", "W 43 ST"]
SHOPS = ["Zeller's", "KOPI CORNER", "Maple & Rye", "Tanaka Books", "VOLTEX", "Bella Notte"]
BOARDS = {"green": ("#0b6b3a", "white"), "white": ("#eee", "black"), "yellow": ("#e8c11c", "black")}
TRADES = [
    "TRADING CO. LTD",
    "HARDWARE (UK) PLC",
    "& SONS LIMITED",
    "SUPPLIES PTY LTD",
    "BOOKS INC.",
]
JOKES = ["WHEN IT IS MONDAY", "ME AFTER LUNCH", "NOBODY ASKED", "JUST ONE MORE", "NOT TODAY"]


def chart(path: Path, chance: random.Random) -> Asked:
    subject = chance.choice(list(SUBJECTS))
    names = sorted(chance.sample(SUBJECTS[subject], chance.randint(4, 7)))
    scale, unit = chance.choice([(1, ""), (10, ""), (10, "%")])
    values = [f"{n / scale:g}" for n in chance.sample(range(40, 900), len(names))]
    heights, labels = list(map(float, values)), [value + unit for value in values]
    figure = Figure(figsize=(8, 5.5))
    axes = figure.subplots()
    shape = chance.choice(["bar", "barh", "line" if subject == "year" else "pie"])
    if shape == "pie":
        axes.pie(heights, labels=[f"{a} {b}" for a, b in zip(names, labels, strict=True)])
    elif shape == "line":
        axes.plot(names, heights, "o-")
        for name, height, label in zip(names, heights, labels, strict=True):
            axes.annotate(label, (name, height), (0, 7), textcoords="offset points", ha="center")
    else:
        axes.bar_label(getattr(axes, shape)(names, heights), labels)
    axes.set_title(f"Output by {subject}")
    figure.savefig(path)
    n = chance.randrange(len(names))
    wording = chance.choice(["What is the value for {}?", "What was the output of {}?"])
    yield wording.format(names[n]), "number", values[n]
    word, pick = chance.choice([("highest", max), ("lowest", min)])
    extreme = pick(values, key=float)
    if chance.random() < 0.6:
        yield f"Which {subject} has the {word} output?", "text", names[values.index(extreme)]
    else:
        yield f"What is the {word} value?", "number", extreme


def invoice(path: Path, chance: random.Random) -> Asked:
    issued = date(2021, 1, 13) + timedelta(chance.randrange(900))
    due, firm, number = issued + timedelta(30), chance.choice(FIRMS), chance.randrange(1000, 9999)
    style = chance.choice(["%d %B %Y", "%b %d, %Y", "%Y-%m-%d"])
    prices = {name: chance.randrange(500, 90000) / 100 for name in chance.sample(GOODS, 3)}
    tax = round(sum(prices.values()) / 5, 2)
    marks = chance.choice([{}, str.maketrans(",.", ".,")])
    sums = {"Subtotal": sum(prices.values()), "VAT 20%": tax, "Shipping": 12.5}
    sums[chance.choice(["Amount due", "Total", "Balance"])] = total = sum(sums.values())
    rows = [("Invoice no.", f"INV-{number}"), ("Issued", f"{issued:{style}}")]
    rows += [("Due", f"{due:{style}}"), ("Bill to", "Westfield Primary School"), ("", "")]
    rows += [(name, f"{n:,.2f}".translate(marks)) for name, n in (prices | sums).items()]
    _form(path, firm, rows)
    yield "How much is to be paid?", "number", f"{total:.2f}"
    yield "How much is the tax?", "number", f"{tax:.2f}"
    yield "When is payment due?", "date", due.isoformat()
    yield "What is the date of this invoice?", "date", issued.isoformat()
    yield "Who sent this invoice?", "text", firm
    yield "What is the invoice number?", "text", f"INV-{number}"
    yield (
        *chance.choice([("What is the phone number?", "text"), ("How big is the tip?", "number")]),
        None,
    )


def letter(path: Path, chance: random.Random) -> Asked:
    """Its sender's name may run over two lines, or have a number after it or a motto over it."""
    first, rest = chance.choice(SHOPS + PLACES + NAMES).upper(), chance.choice(TRADES)
    number = f"{chance.randrange(10**5, 10**6)}-{chance.choice('AKX')}"
    head = chance.choice([[first, rest], [first, rest], [f"{first} {rest} {number}"]])
    head = chance.choice([[], [], ["Welcome"], ["COPY"], [chance.choice(NAMES).lower()]]) + head
    head += [f"({number})"] * (number not in head[-1])
    head += [f"{chance.randrange(2, 90)} {chance.choice(STREETS)}", chance.choice(PLACES)]
    rows = [("Sold to", "Westfield School"), ("Served by", chance.choice(NAMES))]
    rows += [(name, f"{chance.randrange(500, 9000) / 100:.2f}") for name in chance.sample(GOODS, 5)]
    image = Image.new("RGB", (640, 1100), "white")
    draw = ImageDraw.Draw(image)
    for n, text in enumerate(head):
        draw.text((320, 50 + 30 * n), text, "black", font_size=22, anchor="mm")
    for n, (caption, value) in enumerate(rows):
        draw.text((30, 280 + 40 * n), caption, "black", font_size=22)
        draw.text((400, 280 + 40 * n), value, "black", font_size=22)
    image.save(path)
    asked = [
        "What is the name of the company?",
        "Which business issued this?",
        "Who is the seller?",
    ]
    yield chance.choice(asked), "text", f"{first} {rest}"


def ticket(path: Path, chance: random.Random) -> Asked:
    start, end = chance.sample(PLACES, 2)
    gate, weight = chance.randrange(2, 60), chance.randrange(80, 300) / 10
    seat = f"{chance.randrange(1, 40)}{chance.choice('ACDF')}"
    rows = [("From", start), ("To", end), ("Gate", str(gate)), ("Seat", seat)]
    _form(path, "Boarding pass", [*rows, ("Baggage", f"{weight} kg")], chance.random() < 0.5)
    yield "What is the destination?", "text", end
    yield "Which gate does the flight leave from?", "number", str(gate)
    yield "How heavy is the luggage?", "number", str(weight)
    yield "What is the price of the ticket?", "number", None


def screen(path: Path, chance: random.Random) -> Asked:
    paper, ink = chance.choice([("white", "black"), ("#15202b", "white")])
    image, name = Image.new("RGB", (720, 640), paper), chance.choice(NAMES)
    likes, replies, battery = chance.sample(range(11, 99), 3)
    day, place = date(2023, 1, 13) + timedelta(chance.randrange(600)), chance.choice(PLACES)
    price = f"{chance.randrange(300, 9000) / 100:.2f}"
    for text, x, y, size in [
        ("9:41", 30, 12, 22),
        (f"{battery}%", 640, 12, 22),
        (name, 40, 110, 30),
        ("@" + name.replace(" ", "_").lower(), 40, 150, 22),
        (f"Just landed in {place} and the taxi", 40, 230, 30),
        (f"to the hotel cost ${price}. Never again!", 40, 272, 30),
        (f"{day:%b %d, %Y}", 40, 360, 22),
        (f"{replies} replies", 40, 430, 24),
        (f"{likes * 31:,} likes", 260, 430, 24),
        ("Home        Search        Messages", 110, 590, 24),
    ]:
        ImageDraw.Draw(image).text((x, y), text, ink, font_size=size)
    image.save(path)
    yield "Who wrote this post?", "text", name
    yield "Which city is mentioned?", "text", place
    yield "How many likes does the post have?", "number", str(likes * 31)
    yield "How much was the taxi?", "number", price
    yield "When was this posted?", "date", day.isoformat()
    yield chance.choice(
        [("What is the email address?", "text", None), ("How old is the author?", "number", None)]
    )


def sign(path: Path, chance: random.Random, photo: Path) -> Asked:
    question, texts = chance.choice(
        [
            ("What does the sign say?", SIGNS),
            ("What is written on the sign?", SIGNS),
            ("What street is this?", STREETS),
            ("What is the name of the shop?", SHOPS),
        ]
    )
    text, size = chance.choice(texts), chance.randint(15, 34)
    image = Image.open(photo).convert("RGB")
    _put_up(image, text, size, chance.choice(list(BOARDS)), chance)
    image.save(path)
    yield question, None, text.replace("\n", " ")


def signs(path: Path, chance: random.Random, photo: Path) -> Asked:
    """Three small ones, one above another."""
    image, colours = Image.open(photo).convert("RGB"), chance.sample(list(BOARDS), 3)
    number = str(chance.randrange(12, 4000))
    texts = [chance.choice(STREETS), chance.choice(SHOPS), number]
    for third, (text, colour) in enumerate(zip(texts, colours, strict=True)):
        box = (0, image.height * third // 3, image.width, image.height * (third + 1) // 3)
        _put_up(band := image.crop(box), text, chance.randint(10, 16), colour, chance)
        image.paste(band, box)
    image.save(path)
    n = chance.randrange(2)
    yield (
        f"What does the {chance.choice([colours[n], colours[n], ('top', 'middle')[n]])} sign say?",
        None,
        texts[n],
    )
    yield chance.choice(["What number is on the sign?", "What is the house number?"]), None, number


def _put_up(image: Image.Image, text: str, size: int, colour: str, chance: random.Random) -> None:
    paper, ink = BOARDS[colour]
    *_, width, height = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(
        (0, 0), text, font_size=size
    )
    board = Image.new("RGBA", (int(width) + 20, int(height) + 20), paper)
    ImageDraw.Draw(board).text((10, 7), text, ink, font_size=size, align="center")
    board = board.rotate(chance.uniform(-14, 14), Image.Resampling.BICUBIC, expand=True)
    place = [chance.randrange(image.size[n] - board.size[n]) for n in (0, 1)]
    image.paste(board.filter(ImageFilter.GaussianBlur(0.6)), place, board)


def meme(path: Path, chance: random.Random, photo: Path) -> Asked:
    image, lines = Image.open(photo).convert("RGB"), chance.sample(JOKES, 2)
    for text, y in zip(lines, (0.1, 0.9), strict=True):
        style = {"font_size": image.width // 13, "stroke_width": 3, "stroke_fill": "black"}
        ImageDraw.Draw(image).text((image.width / 2, image.height * y), text, anchor="mm", **style)
    image.save(path)
    yield "What does the meme say?", None, " ".join(lines)


def _form(path: Path, title: str, rows: list[tuple[str, str]], across: bool = False) -> None:
    """Each value is beside its caption, or under it."""
    image = Image.new("RGB", (900, 300 if across else 200 + 48 * len(rows)), "white")
    draw = ImageDraw.Draw(image)
    draw.text((50, 40), title, "black", font_size=38)
    for n, (caption, value) in enumerate(rows):
        x, y = (50 + 165 * n, 140) if across else (50, 140 + 48 * n)
        draw.text((x, y), caption, "black", font_size=22)
        draw.text((x, y + 36) if across else (520, y), value, "black", font_size=22)
    image.save(path)
