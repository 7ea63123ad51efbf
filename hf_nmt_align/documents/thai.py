"""
How likely a Thai sentence is to go on across a space. Thai puts one between sentences, but also between clauses.

The numbers are log-odds, from a logistic regression on half of NTREX's Thai articles. Lao and Tibetan get the same.
"""

import regex
from icu4py.breakers import WordBreaker

UNMARKED_LETTER = regex.compile(r"[\p{Thai}\p{Lao}\p{Tibetan}]")

# Prepositions, conjunctions and titles end no sentence.
_NON_ENDERS = "ว่า ของ ที่ และ กับ ใน โดย จาก คือ ถึง สำหรับ แต่ ซึ่ง เมื่อ เพราะ เพื่อ แก่ ระหว่าง เช่น ประมาณ นาย นาง - –"
_FIRST_WORDS = {
    # Words that need a subject or a noun before them, then conjunctions, then pronouns and adverbs.
    2.1: "ที่ ของ กับ ว่า หรือ เพื่อ ได้ จะ เป็น กล่าว บอก ก็ คือ ถึง แก่ ให้ ทำให้ ถูก กำลัง รวม เช่น - – (",
    1.4: "และ ซึ่ง โดย แต่ เพราะ",
    -0.5: "เขา เธอ ฉัน ผม เรา พวก คุณ มัน นาย นาง นอกจาก อย่างไร ขณะ ตอน ทั้งนี้ นี่ นั่น การ",
    -0.9: '" “',
}
_BY_FIRST_WORD = {word: odds for odds, words in _FIRST_WORDS.items() for word in words.split()}

CONTEXT = 30  # characters


def cannot_end(before: str) -> bool:
    return list(WordBreaker(before, "und"))[-1] in _NON_ENDERS.split()


def bond_across_space(before: str, after: str) -> float:
    """Take the `CONTEXT` on each side of the space."""
    left, right = before.rpartition(" ")[2], after.partition(" ")[0]
    ends_foreign = left[-1].isalnum() and not UNMARKED_LETTER.match(left[-1])
    signs = [
        (0.3, len(left) < 10),
        (0.7, len(left) < 20),
        (0.7, len(right) < 10),
        (0.5, len(right) < 20),
        (0.8, ends_foreign),
        (0.4, ends_foreign and right[0].isascii()),
        (1.8, right[0].isdecimal()),
        (-1.2, left[-1] == "."),
    ]
    first_word = next(iter(WordBreaker(right, "und")))
    return sum(odds for odds, is_seen in signs if is_seen) + _BY_FIRST_WORD.get(first_word, 0.0)
