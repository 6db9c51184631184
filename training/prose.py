"""Lines such as a screen shows: words by their frequency, names, numbers, codes and punctuation."""

import random
import string
from functools import cache

from wordfreq import top_n_list

LATIN = (*["en"] * 12, "de", "fr", "es", "it", "pt", "nl", "pl", "cs", "sv", "tr", "ro", "hu", "id")
KNOWN_WORDS = 50_000
FORMS = (
    *("#", "##", "###", "####", "19##", "20##", "#.#", "##.##", "#,###", "##%", "+#.##%", "-#.#"),
    *("$##", "$#.##", "£##", "€###", "##°", "#-#", "##/##", "##/##/20##", "20##-##-##", "(##)"),
    *("#:##", "##:##", "##:##:##", "##:##:##:##", "#th", "##km", "???", "??## ???", "?-###", "?#"),
    *("?.", "?.?.", "-", "–", "&", "|", "/", "•", "=", "+", "©"),
)
"""A # stands for a digit, and a ? for a capital."""
AROUND = (
    *("{},", "{},", "{},", "{},", "{}.", "{}.", "{}.", "{}.", "{}?", "{}!", "{}:", "{};", "{}..."),
    *('"{}', '{}"', "“{}”", "'{}'", "({})", "[{}]", "{}'s", "{}’s", "{}-{}", "{}-{}", "{}/{}"),
    *("{}.com", "www.{}.org", "@{}", "#{}", "{}_{}", "¿{}", "{}*"),
)


@cache
def vocabulary(language: str) -> list[str]:
    return [word for word in top_n_list(language, KNOWN_WORDS) if word.replace("'", "").isalpha()]


def word(rng: random.Random, language: str) -> str:
    """Half as often as in speech, and half evenly, which brings in names and rare words."""
    known = vocabulary(language)
    return known[int(len(known) ** rng.random()) - 1] if rng.random() < 0.5 else rng.choice(known)


def token(rng: random.Random, language: str) -> str:
    chance = rng.random()
    if chance < 0.1:
        fillers = {"#": string.digits, "?": string.ascii_uppercase}
        return "".join(rng.choice(fillers.get(mark, mark)) for mark in rng.choice(FORMS))
    if chance < 0.2:  # No list holds every name, so spelling must not outweigh what is seen.
        first, second = word(rng, language), word(rng, rng.choice(LATIN))
        return first[: rng.randint(1, 4)] + second[-rng.randint(1, 5) :]
    if chance < 0.23:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 7)))
    form = rng.choice(AROUND) if chance < 0.36 else "{}"
    return form.format(word(rng, language), word(rng, language))


def latin(rng: random.Random, language: str, words: int) -> list[str]:
    tokens = [token(rng, language) for _ in range(words)]
    capitals = rng.choice([0, 0.1, 0.1, 0.3, 1, 1])
    tokens = [
        each[0].upper() + each[1:] if rng.random() < capitals + 0.6 * (index == 0) else each
        for index, each in enumerate(tokens)
    ]
    return [each.upper() for each in tokens] if rng.random() < 0.25 else tokens


def wide(rng: random.Random, language: str, words: int) -> list[str]:
    """Chinese or Japanese, with some characters that no list of words would bring."""
    return [
        chr(rng.randint(0x4E00, 0x9FA5))
        if rng.random() < 0.2
        else word(rng, language) + rng.choice([""] * 20 + [*"，。、：！？ 1"])
        for _ in range(words)
    ]
