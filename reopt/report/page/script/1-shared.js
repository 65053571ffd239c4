"use strict";
// The files of this folder are joined in the order of their names.
// The page reads without them: they add sorting, searching and switching.
// Text from the data is only ever set as textContent.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector, within = document) => within.querySelector(selector);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const plain = (text) => text.trim().toLowerCase().replaceAll("_", " ");
const clamp = (low, value, high) => Math.max(low, Math.min(value, high));

