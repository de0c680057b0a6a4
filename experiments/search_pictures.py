"""Made-up pictures that share a layout and are no duplicates, and the ways that copies are made."""

import io
import random

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps


def words(rng: random.Random, count: int) -> str:
    """A line of `count` nonsense words."""
    line = []
    for _ in range(count):
        letters = rng.choices("etaoinshrdlucmfwypg", k=rng.randint(2, 8))
        line.append("".join(letters))
    return " ".join(line)


def invoice(seed: int, same_items: bool = False) -> Image.Image:
    """Draw an A4 invoice at 120 dpi. With `same_items`, only its figures differ from others'."""
    page = Image.new("RGB", (992, 1403), "white")
    draw = ImageDraw.Draw(page)
    own = random.Random(seed)
    shared = random.Random(-1)  # for the text that every invoice has
    small, font, large = map(ImageFont.load_default, (14, 18, 52))
    draw.ellipse((60, 50, 170, 160), "#1f4e8c")
    draw.text((200, 70), "Northwind Supplies Ltd", "#1f4e8c", large)
    for y in (*range(180, 260, 20), *range(1080, 1340, 20)):
        draw.text((60, y), words(shared, 18), "#444444", small)
    draw.text((60, 320), f"Invoice {own.randint(10000, 99999)}", "black", font)
    draw.rectangle((60, 400, 930, 435), "#dde5f0")
    draw.text((70, 407), "Description", "black", font)
    for y in range(450, 700, 45):
        draw.text((70, y), words(shared if same_items else own, 5), "black", font)
        draw.line((60, y + 33, 930, y + 33), "#999999")
    draw.text((720, 760), f"Total {own.uniform(100, 999):.2f}", "black", font)
    return page


def chat(seed: int) -> Image.Image:
    """Draw a phone's screen, with a few messages between a title bar and a keyboard."""
    screen = Image.new("RGB", (750, 1334), "#ece5dd")
    draw = ImageDraw.Draw(screen)
    rng = random.Random(seed)
    font, large = map(ImageFont.load_default, (28, 42))
    draw.rectangle((0, 0, 750, 140), "#24527a")
    draw.text((30, 70), "<  Book club      Video  More", "white", large)
    for y in range(180, 180 + 110 * rng.randint(2, 5), 110):
        x = rng.choice((20, 230))
        draw.rounded_rectangle((x, y, x + 500, y + 70), 20, "white")
        draw.text((x + 15, y + 18), words(rng, 4), "black", font)
    draw.rectangle((0, 880, 750, 1334), "#d0d3d9")
    for row, keys in enumerate(("1234567890", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM")):
        for column, key in enumerate(keys):
            x, y = 375 + 74 * (column - len(keys) / 2), 900 + 105 * row
            draw.rounded_rectangle((x, y, x + 64, y + 90), 8, "white")
            draw.text((x + 18, y + 20), key, "black", large)
    return screen


def on_a_shelf(shelf: Image.Image, product: Image.Image, share: float) -> Image.Image:
    """Paste the product into the middle of the shelf, with this share of its width and height."""
    scene = shelf.convert("RGB")
    product = product.resize([round(share * side) for side in scene.size])
    scene.paste(product, ((scene.width - product.width) // 2, (scene.height - product.height) // 2))
    return scene


def recompressed(picture: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


def scaled(picture: Image.Image, scale: float) -> Image.Image:
    return picture.resize([round(side * scale) for side in picture.size])


def cropped(picture: Image.Image) -> Image.Image:
    width, height = picture.size
    return picture.crop((width // 5, height // 10, width - width // 12, height - height // 6))


#: The ways to make a copy of a picture, by name.
COPIES = {
    "halved": lambda picture: scaled(picture, 0.5),
    "enlarged": lambda picture: scaled(picture, 1.6),
    "quality 25": lambda picture: recompressed(picture, 25),
    "cropped": cropped,
    "brightened": lambda picture: ImageEnhance.Brightness(picture).enhance(1.4),
    "gamma": lambda picture: picture.point(lambda level: 255 * (level / 255) ** 1.6),
    "saturated": lambda picture: ImageEnhance.Color(picture).enhance(1.5),
    "grey": ImageOps.grayscale,
    "sharpened": lambda picture: picture.filter(ImageFilter.UnsharpMask()),
    "turned": lambda picture: picture.rotate(7, Image.Resampling.BICUBIC, expand=True),
    "mirrored": ImageOps.mirror,
    "all at once": lambda picture: recompressed(
        ImageEnhance.Brightness(scaled(cropped(picture), 0.75)).enhance(1.2), 50
    ),
}
