// index/ranking.py, method for method, for skills that all have one source. Its numbers come with the page.
const NUMBERS = DATA.numbers;
// How many entries of the shipped index have each word.
const SHIPPED = new Map(Object.entries(DATA.shipped.counts));

class Ranker {
  constructor(skills) {
    this.names = skills.map(([name]) => ` ${name} `);
    this.texts = skills.map(([, text]) => ` ${text} `);
    this.wholes = skills.map(([name, text]) => ` ${name} | ${text} `);
    this.families = skills.map(([name]) => name.split(" ")[0]);
    this.familySizes = new Map();
    for (const family of this.families) this.familySizes.set(family, (this.familySizes.get(family) ?? 0) + 1);
    this.everything = this.wholes.join("|");
    this.vocabulary = new Set([...this.everything.split(" "), ...SHIPPED.keys()]);
    this.vocabulary.delete("|");
    this.vocabulary.delete("");
    this.sortedWords = [...this.vocabulary].sort();
  }

  // The positions of the skills that match, best first.
  rank(query) {
    const words = wordsOf(query).slice(0, NUMBERS.MAX_WORDS).map((word) => word.slice(0, NUMBERS.MAX_LETTERS));
    const terms = this.terms(words);
    const matches = new Map();
    for (const term of terms) {
      for (const [position, score] of this.scores(term)) {
        if (!matches.has(position)) matches.set(position, []);
        matches.get(position).push({ term, score });
      }
    }
    const needed = terms.filter((term) => !term.isVague).length;
    const name = ` ${wordsOf(query).join(" ")} `;
    const merits = [...matches].map(([position, found]) => ({
      position,
      isNamed: this.names[position] === name,
      hasAll: found.filter((match) => !match.term.isVague).length === needed,
      total: this.total(position, found),
    }));
    merits.sort((a, b) => b.isNamed - a.isNamed || b.hasAll - a.hasAll || b.total - a.total || a.position - b.position);
    return merits.map((merit) => merit.position);
  }

  // The page's own: for a word that is still being typed, such as "brain" on the way to "brainstorming".
  begun(query) {
    const starts = wordsOf(query).map((word) => ` ${word}`);
    if (!starts.length) return [];
    const having = (fields) => [...fields.keys()].filter((at) => starts.every((start) => fields[at].includes(start)));
    return [...new Set([...having(this.names), ...having(this.wholes)])];
  }

  terms(words) {
    const uncommon = this.withCompounds(words).filter((word) => !COMMON_WORDS.has(word));
    const distinct = new Set(uncommon.length ? uncommon : words);
    return [...distinct].map((word) => ({ forms: this.forms(word), isVague: VAGUE_WORDS.has(word) }));
  }

  withCompounds(words) {
    const joined = words.slice(0, 1);
    for (const word of words.slice(1)) {
      const whole = this.asOne(joined.at(-1), word);
      if (whole) joined.pop();
      joined.push(whole ?? word);
    }
    return joined;
  }

  asOne(first, second) {
    const group = DATA.synonyms.find((each) => each.includes(`${first} ${singular(second)}`));
    if (group) return group[0];
    const whole = first + second;
    if (this.vocabulary.has(whole) && this.count(whole) > this.count(`${first} ${second}`)) return whole;
    return null;
  }

  forms(word) {
    const forms = this.knownForms(word);
    if (forms.size) return forms;
    const completions = this.completions(word);
    for (const guess of completions.length ? completions : this.corrections(word)) {
      for (const [form, fit] of this.knownForms(guess)) forms.set(form, fit * NUMBERS.GUESS);
    }
    return forms;
  }

  knownForms(word) {
    const forms = new Map();
    const one = singular(word);
    const root = stem(word);
    for (const [groups, fit] of [[DATA.related, NUMBERS.RELATED], [DATA.synonyms, NUMBERS.SYNONYM]]) {
      const alike = groups.filter((group) => group.includes(word) || group.includes(one));
      for (const form of alike.flat()) forms.set(form, fit).set(`${form}s`, fit);
    }
    for (const known of this.beginningWith(root.slice(0, Math.max(root.length - 2, 2)))) {
      if (singular(known) === one) {
        forms.set(known, 1);
      } else if (!forms.has(known) && (stem(known) === root || this.isCompound(known, one))) {
        forms.set(known, NUMBERS.SAME_STEM);
      }
    }
    for (let at = 2; at < word.length - 1; at++) {
      const halves = [word.slice(0, at), word.slice(at)];
      if (halves.every((half) => this.vocabulary.has(half))) forms.set(halves.join(" "), NUMBERS.SYNONYM);
    }
    return new Map([...forms].filter(([form]) => this.occurs(form)));
  }

  isCompound(word, start) {
    const rest = word.slice(start.length);
    return word.startsWith(start) && Math.min(start.length, rest.length) >= 4 && this.vocabulary.has(rest);
  }

  completions(word) {
    if (word.length < 2) return [];
    return this.beginningWith(word).sort((a, b) => a.length - b.length).slice(0, 3);
  }

  corrections(word) {
    if (word.length < 3) return [];
    const swapped = new Set();
    for (let at = 0; at < word.length - 1; at++) {
      swapped.add(word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2));
    }
    const found = this.sortedWords.filter((known) => swapped.has(known));
    if (found.length) return found;
    let nearest = [];
    let best = 0.75;
    for (const known of this.sortedWords) {
      if (known[0] !== word[0] && known.slice(-3) !== word.slice(-3)) continue;
      const rating = likeness(known, word);
      if (rating >= best) [nearest, best] = [[known], rating];
    }
    return nearest;
  }

  scores(term) {
    const positions = [...this.wholes.keys()].filter((position) => bestForm(term, this.wholes[position]) > 0);
    const shipped = [...term.forms.keys()].reduce((sum, form) => sum + (SHIPPED.get(form) ?? 0), 0);
    let rarity = Math.log(1 + (this.wholes.length + DATA.shipped.size) / (positions.length + shipped + 5));
    if (term.isVague) rarity *= NUMBERS.VAGUE;
    return positions.map((position) => [position, rarity * this.fit(position, term)]);
  }

  fit(position, term) {
    const inName = bestForm(term, this.names[position]);
    const inText = bestForm(term, this.texts[position]);
    return Math.max(inText, NUMBERS.IN_NAME * inName, NUMBERS.IN_BOTH * Math.min(inName, inText));
  }

  total(position, matches) {
    const terms = matches.map((match) => match.term);
    const isAskedFor = (word) => terms.some((term) => term.forms.has(word));
    const name = this.names[position].trim().split(" ").filter((word) => !COMMON_WORDS.has(word));
    const named = name.filter(isAskedFor).length;
    const opening = ` ${this.texts[position].trim().split(" ", NUMBERS.EARLY_WORDS).join(" ")} `;
    const early = terms.filter((term) => bestForm(term, opening) > 0).length;
    const phrases = terms.slice(1).filter((term, at) => areNeighbours(terms[at], term, this.wholes[position])).length;
    const gain =
      (NUMBERS.WHOLE_NAME * named) / Math.max(name.length, 1) +
      (NUMBERS.EARLY * early) / terms.length +
      NUMBERS.PHRASE * phrases;
    const family = this.families[position];
    const isOtherFamily = this.familySizes.get(family) >= NUMBERS.FAMILY_SIZE && !isAskedFor(family);
    const weight = isOtherFamily ? NUMBERS.OTHER_FAMILY : 1;
    return matches.reduce((sum, match) => sum + match.score, 0) * (1 + gain) * weight;
  }

  occurs(form) {
    return form.includes(" ") ? this.everything.includes(` ${form} `) : this.vocabulary.has(form);
  }

  count(phrase) {
    return this.everything.split(` ${phrase} `).length - 1;
  }

  beginningWith(start) {
    return this.sortedWords.filter((word) => word.startsWith(start));
  }
}

function bestForm(term, field) {
  let best = 0;
  for (const [form, fit] of term.forms) {
    if (fit > best && field.includes(` ${form} `)) best = fit;
  }
  return best;
}

function areNeighbours(first, second, field) {
  const others = [...second.forms.keys()];
  return [...first.forms.keys()].some((one) => others.some((other) => field.includes(` ${one} ${other} `)));
}
