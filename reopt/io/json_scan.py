"""Compiled passes over JSON text: find fields in a run of objects, and copy objects with fields replaced.

A general parser spends its time making Python objects, and cannot write a record back byte for byte.
The text must end in a NUL, which no token accepts, so that no loop has to watch for the end.
"""

import numpy as np
from numpy import uint64 as at_  # An unsigned index spares the test for a negative one.

from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import lean_kernel

MORE, END, BROKEN, NOT_OBJECT, TOO_DEEP = range(5)

_QUOTE, _BACKSLASH, _COMMA, _COLON, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _E = b'"\\,:-+.09e'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST, _SPACE = b"{}[] "
_SPACES = sum(1 << byte for byte in b" \t\n\r")
_WORDS = np.frombuffer(b"true\0false\0null\0NaN\0Infinity\0-Infinity\0", np.uint8)
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_MAX_DIGITS = 18


@lean_kernel
def _after_space(text: Ints, at: int) -> int:
    while text[at_(at)] <= _SPACE and _SPACES >> text[at_(at)] & 1:
        at += 1
    return at


@lean_kernel
def _after_string(text: Ints, at: int) -> int:
    """The position after the string that opens at `at`, or -1."""
    at += 1
    while text[at_(at)] != _QUOTE:
        if text[at_(at)] == _BACKSLASH:
            at += 1
        if text[at_(at)] < _SPACE:
            return -1
        at += 1
    return at + 1


@lean_kernel
def _after_word(text: Ints, at: int) -> int:
    """The position after `true`, `null` or the like, or -1. NaN passes, since Python writes it."""
    matched = 0
    for letter in _WORDS:
        if letter == 0:
            if matched > 0:
                return at + matched
            matched = 0
        elif matched >= 0:
            matched = matched + 1 if text[at_(at + matched)] == letter else -1
    return -1


@lean_kernel
def _quotient(digits: int, power: float) -> float:
    """digits / power, rounded once, for digits too long for a float; NaN if that is too close to call."""
    high = float(digits)
    guess = high / power
    # Dekker's splitting gives guess × power exactly, as a sum of two floats.
    split_guess, split_power = guess * 134217729.0, power * 134217729.0
    a, b = split_guess - (split_guess - guess), split_power - (split_power - power)
    product = guess * power
    error = ((a * b - product) + a * (power - b) + (guess - a) * b) + (guess - a) * (power - b)
    rest = (((high - product) - error) + float(digits - np.int64(high))) / power
    rounded = guess + rest * (1 + 1e-9)
    return rounded if rounded == guess + rest * (1 - 1e-9) else np.nan


@lean_kernel
def _number(text: Ints, at: int) -> tuple[int, float]:
    """The position after a number, or -1, and its exact value, or NaN if that takes a general parser."""
    negative = text[at_(at)] == _MINUS
    first = at = at + negative
    digits = exponent = 0
    while _ZERO <= text[at_(at)] <= _NINE:
        digits = digits * 10 + (text[at_(at)] - _ZERO)
        at += 1
    length = at - first
    if length == 0 or (length > 1 and text[at_(first)] == _ZERO):
        return -1, np.nan
    if text[at_(at)] == _POINT:
        point = at = at + 1
        if digits == 0 and length == 1:
            while text[at_(at)] == _ZERO:
                at += 1
            length = point - at
        while _ZERO <= text[at_(at)] <= _NINE:
            digits = digits * 10 + (text[at_(at)] - _ZERO)
            at += 1
        if at == point:
            return -1, np.nan
        exponent = point - at
        length -= exponent
    if text[at_(at)] | 32 == _E:
        sign = text[at_(at + 1)]
        first = at = at + (2 if sign == _MINUS or sign == _PLUS else 1)  # noqa: SIM109
        stated = 0
        while _ZERO <= text[at_(at)] <= _NINE:
            stated = min(stated * 10 + (text[at_(at)] - _ZERO), 2**40)
            at += 1
        if at == first:
            return -1, np.nan
        exponent += -stated if sign == _MINUS else stated
    if length > _MAX_DIGITS or not -len(_EXACT_POWERS) < exponent <= 0:
        return at, np.nan
    power = _EXACT_POWERS[at_(-exponent)]
    value = digits / power if digits <= 2**53 else _quotient(digits, power)
    return at, -value if negative else value


@lean_kernel
def _field(text: Ints, start: int, keys: Ints, guess: int) -> int:
    """Which key the text spells from `start`, or -1. A row of `keys` is a length, then a quoted name."""
    for _ in range(len(keys)):
        guess = guess if guess < len(keys) else 0
        same, length = 0, keys[at_(guess), 0]
        while same < length and keys[at_(guess), at_(same + 1)] == text[at_(start + same)]:
            same += 1
        if same == length:
            return guess
        guess += 1
    return -1


@lean_kernel
def scan(
    text: Ints,
    at: int,
    stop: int,
    listed: bool,
    max_depth: int,
    keys: Ints,
    slots: Ints,
    numbers: Floats,
    spans: Ints,
) -> tuple[int, int, int]:
    """Check and index objects from `at`, until one starts at or after `stop` or the outputs are full.

    Objects are `listed` with commas up to a closing bracket, or else follow each other to the text's end.
    Key k's value lies at `spans[i, k]`, and the whole object at `spans[i, -1]`. If it is a number or a list
    of the right length, it fills `numbers[i, slots[k]:slots[k + 1]]`. Otherwise those hold a NaN.
    Returns the count, the position reached and what was found there.
    """
    count = 0
    while count < len(spans):
        at = _after_space(text, at)
        if not listed and at == len(text) - 1:
            return count, at, END
        if at >= stop:
            break
        if text[at_(at)] != _OPEN_OBJECT:
            return count, at, NOT_OBJECT
        row = at_(count)
        for k in range(len(keys)):
            spans[row, at_(k), 0] = spans[row, at_(k), 1] = 0
        for k in range(numbers.shape[1]):
            numbers[row, at_(k)] = np.nan
        spans[row, len(keys), 0] = at
        depth = objects = slot = last_slot = 0  # `objects` is a stack of bits: 1 for an object, 0 for a list.
        field, wants_key = -1, False
        while True:
            at = _after_space(text, at)
            if wants_key:
                if depth == 1:
                    field = _field(text, at, keys, field + 1)
                if depth == 1 and field >= 0:
                    end = at + keys[at_(field), 0]
                else:
                    end = _after_string(text, at) if text[at_(at)] == _QUOTE else -1
                    if end < 0:
                        return count, at, BROKEN
                at = _after_space(text, end)
                if text[at_(at)] != _COLON:
                    return count, at, BROKEN
                at = _after_space(text, at + 1)
                if depth == 1 and field >= 0:
                    slot, last_slot = slots[at_(field)], slots[at_(field + 1)] - 1
                    if spans[row, at_(field), 0]:  # A repeated key replaces the earlier one.
                        for earlier in range(slot, last_slot + 1):
                            numbers[row, at_(earlier)] = np.nan
                    spans[row, at_(field), 0] = at
            byte = text[at_(at)]
            if byte == _OPEN_OBJECT or byte == _OPEN_LIST:  # noqa: SIM109
                wants_key = byte == _OPEN_OBJECT
                depth, objects = depth + 1, objects << 1 | wants_key
                if depth > max_depth:
                    return count, at, TOO_DEEP
                at = _after_space(text, at + 1)
                if text[at_(at)] != (_CLOSE_OBJECT if wants_key else _CLOSE_LIST):
                    continue
            elif byte == _QUOTE:
                end = _after_string(text, at)
                if end < 0:
                    return count, at, BROKEN
                at = end
            else:
                end, value = _number(text, at)
                if end < 0:
                    end = _after_word(text, at)
                    if end < 0:
                        return count, at, BROKEN
                elif field >= 0 and slot <= last_slot:
                    single = slots[at_(field)] == last_slot
                    if depth == 1 if single else objects == 0b10:
                        numbers[row, at_(slot)] = value
                at = end
            while depth:
                if depth == 1 and field >= 0:
                    spans[row, at_(field), 1] = at
                at = _after_space(text, at) + 1
                byte = text[at_(at - 1)]
                if byte == _COMMA:
                    break
                if byte != (_CLOSE_OBJECT if objects & 1 else _CLOSE_LIST):
                    return count, at - 1, BROKEN
                depth, objects = depth - 1, objects >> 1
            if depth == 0:
                break
            wants_key = objects & 1 == 1
            if depth == 2 and field >= 0:
                slot += 1
                if slot > last_slot:
                    numbers[row, at_(last_slot)] = np.nan
        spans[row, len(keys), 1] = at
        count += 1
        if listed:
            at = _after_space(text, at) + 1
            if text[at_(at - 1)] == _CLOSE_LIST:
                return count, at, END
            if text[at_(at - 1)] != _COMMA:
                return count, at - 1, BROKEN
    return count, at, MORE


@lean_kernel
def _copy(source: Ints, start: int, stop: int, out: Ints, at: int) -> int:
    for offset in range(stop - start):
        out[at_(at + offset)] = source[at_(start + offset)]
    return at + stop - start


@lean_kernel
def splice(
    text: Ints, pieces: Ints, holes: Ints, filling: Ints, fills: Ints, between: Ints, out: Ints
) -> None:
    """Join the spans `pieces[i]` of the text, each with its spans `holes[i, k]` replaced.

    What replaces a hole is the span `fills[i, k]` of `filling`. An empty fill leaves its hole as it is.
    """
    at = 0
    for i in range(len(pieces)):
        if i:
            at = _copy(between, 0, len(between), out, at)
        done = pieces[i, 0]
        while True:
            nearest, start = -1, pieces[i, 1]
            for k in range(holes.shape[1]):
                if fills[i, k, 1] > fills[i, k, 0] and done <= holes[i, k, 0] < start:
                    nearest, start = k, holes[i, k, 0]
            at = _copy(text, done, start, out, at)
            if nearest < 0:
                break
            at = _copy(filling, fills[i, nearest, 0], fills[i, nearest, 1], out, at)
            done = holes[i, nearest, 1]
