"use strict";
// index/words.py, function for function. Its tables come with the page.
const DATA = JSON.parse(document.getElementById("search-data").textContent);
const COMMON_WORDS = new Set(DATA.common);
const VAGUE_WORDS = new Set(DATA.vague);
const PLURALS = compiled(DATA.plurals);
const ENDINGS = compiled(DATA.endings);
const UNSPACED = new RegExp(DATA.unspaced, "g");

function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(UNSPACED, " $& ");
  return plain.toLowerCase().match(/[\p{L}\p{N}]+(?:\+\+|#)?/gu) ?? [];
}

function singular(word) {
  return rewritten(word, PLURALS);
}

function stem(word) {
  return rewritten(singular(word), ENDINGS);
}

function compiled(rules) {
  return rules.map(([pattern, replacement]) => [new RegExp(pattern, "gu"), replacement]);
}

function rewritten(word, rules) {
  for (const [pattern, replacement] of rules) word = word.replace(pattern, replacement);
  return word;
}

// As Python's difflib rates two words, from 0 to 1.
function likeness(first, second) {
  return (2 * sharedLetters(first, second)) / (first.length + second.length);
}

// The longest run that both have, and then the same on each side of it.
function sharedLetters(first, second) {
  let best = { inFirst: 0, inSecond: 0, length: 0 };
  for (let inFirst = 0; inFirst < first.length; inFirst++) {
    for (let inSecond = 0; inSecond < second.length; inSecond++) {
      let length = 0;
      while (inFirst + length < first.length && first[inFirst + length] === second[inSecond + length]) length++;
      if (length > best.length) best = { inFirst, inSecond, length };
    }
  }
  if (!best.length) return 0;
  const before = sharedLetters(first.slice(0, best.inFirst), second.slice(0, best.inSecond));
  const after = sharedLetters(first.slice(best.inFirst + best.length), second.slice(best.inSecond + best.length));
  return before + best.length + after;
}
