// index/ranking.py, method for method, for skills that all have one source. Its numbers come with the page.
const NUMBERS = DATA.numbers;
// How many entries of the shipped index have each word.
const SHIPPED = new Map(Object.entries(DATA.shipped.counts));

class Ranker {
  constructor(fields, products) {
    this.fields = fields;
    this.products = products;
    this.vocabulary = counted(fields.flatMap(split).filter((word) => word !== "|"));
    this.sortedWords = [...this.vocabulary.keys()].sort();
  }

  // The positions of the skills that match, best first, and what each unknown word was taken for.
  rank(query) {
    const words = this.words(query);
    const forms = new Map(words.map((word) => [word, this.knownForms(word)]));
    const corrections = this.corrections(forms);
    for (const [word, guess] of corrections) {
      forms.set(word, new Map([...this.knownForms(guess)].map(([form, fit]) => [form, fit * NUMBERS.GUESS])));
    }
    const terms = words.map((word) => ({
      forms: forms.get(word),
      isVague: VAGUE_WORDS.has(corrections.get(word) ?? word),
    }));
    const matches = new Map();
    for (const term of terms) {
      for (const [position, score] of this.scores(term)) {
        if (!matches.has(position)) matches.set(position, []);
        matches.get(position).push({ term, score });
      }
    }
    const needed = terms.filter((term) => !term.isVague).length;
    const name = ` ${wordsOf(query).join(" ")} |`;
    const merits = [...matches].map(([position, found]) => ({
      position,
      isNamed: this.fields[position].startsWith(name),
      hasAll: found.filter((match) => !match.term.isVague).length === needed,
      total: this.total(position, found),
    }));
    merits.sort((a, b) => b.isNamed - a.isNamed || b.hasAll - a.hasAll || b.total - a.total || a.position - b.position);
    return { positions: merits.map((merit) => merit.position), corrections };
  }

  words(query) {
    const words = wordsOf(query).slice(0, NUMBERS.MAX_WORDS).map((word) => word.slice(0, NUMBERS.MAX_LETTERS));
    const uncommon = this.withCompounds(words).filter((word) => !COMMON_WORDS.has(word));
    return [...new Set(uncommon.length ? uncommon : words)];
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
    return this.having([whole]).length > this.having([`${first} ${second}`]).length ? whole : null;
  }

  knownForms(word) {
    const forms = new Map();
    const one = singular(word);
    const root = stem(word);
    const related = DATA.related.filter((group) => group.map(stem).includes(root));
    const synonyms = DATA.synonyms.filter((group) => group.includes(word) || group.includes(one));
    for (const [groups, fit] of [[related, NUMBERS.RELATED], [synonyms, NUMBERS.SYNONYM]]) {
      for (const form of groups.flat()) forms.set(form, fit).set(`${form}s`, fit);
    }
    for (const known of this.beginningWith(root.slice(0, Math.max(root.length - 2, 2)))) {
      if (singular(known) === one) {
        forms.set(known, 1);
      } else if (stem(known) === root || this.isCompound(known, one)) {
        forms.set(known, Math.max(forms.get(known) ?? 0, NUMBERS.SAME_STEM));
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

  corrections(forms) {
    const all = [...forms].map(([word, known]) => [word, this.guesses(word, known)]);
    const guesses = new Map(all.filter(([, found]) => found.size));
    const others = [...forms.keys()].filter((word) => !guesses.has(word) && !VAGUE_WORDS.has(word));
    const hits = counted(others.flatMap((word) => this.having([...forms.get(word).keys()])));
    const most = Math.max(...new Set(hits.values()));
    const nearby = counted([...hits].flatMap(([at, count]) => (count === most ? split(this.fields[at]) : [])));
    const corrections = new Map();
    for (const [word, found] of guesses) {
      const [best] = [...found.keys()].sort(
        (a, b) =>
          nearby.has(b) - nearby.has(a) ||
          found.get(b) - found.get(a) ||
          nearby.get(b) - nearby.get(a) ||
          this.vocabulary.get(b) - this.vocabulary.get(a),
      );
      if (!forms.get(word).has(best)) corrections.set(word, best);
    }
    return corrections;
  }

  guesses(word, forms) {
    const isListed = COMMON_WORDS.has(word) || VAGUE_WORDS.has(word);
    if (isListed || Math.max(...forms.values()) >= NUMBERS.SYNONYM) return new Map();
    const completions = this.beginningWith(word).filter((known) => !COMMON_WORDS.has(known));
    if (completions.length || word.length < 3 || SHIPPED.has(word)) {
      return new Map(completions.map((known) => [known, 1]));
    }
    const swapped = new Set();
    for (let at = 0; at < word.length - 1; at++) {
      swapped.add(word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2));
    }
    const isAlike = (known) => swapped.has(known) || known[0] === word[0] || known.slice(-3) === word.slice(-3);
    const rated = this.sortedWords.filter(isAlike).map((known) => [known, swapped.has(known) ? 1 : likeness(known, word)]);
    const cutoff = forms.size ? NUMBERS.LIKENESS_DESPITE_STEM : NUMBERS.LIKENESS;
    return new Map(rated.filter(([, rating]) => rating >= cutoff));
  }

  scores(term) {
    const forms = [...term.forms.keys()];
    const positions = this.having(forms);
    const shipped = forms.reduce((sum, form) => sum + (SHIPPED.get(form) ?? 0), 0);
    let rarity = Math.log(1 + (this.fields.length + DATA.shipped.size) / (positions.length + shipped + 5));
    if (term.isVague) rarity *= NUMBERS.VAGUE;
    return positions.map((position) => [position, rarity * this.fit(position, term)]);
  }

  having(forms) {
    return [...this.fields.keys()].filter((at) => forms.some((form) => this.fields[at].includes(` ${form} `)));
  }

  fit(position, term) {
    const [inName, inText] = this.fields[position].split("|").map((field) => bestForm(term, field));
    return Math.max(inText, NUMBERS.IN_NAME * inName, NUMBERS.IN_BOTH * Math.min(inName, inText));
  }

  total(position, matches) {
    const terms = matches.map((match) => match.term);
    const score = matches.reduce((sum, match) => sum + match.score, 0);
    return score * (1 + this.gain(position, terms)) * this.weight(position, terms);
  }

  gain(position, terms) {
    const whole = this.fields[position];
    const [wholeName, text] = whole.split("|").map(split);
    const name = wholeName.filter((word) => !COMMON_WORDS.has(word));
    const named = name.filter((word) => terms.some((term) => term.forms.has(word))).length;
    const opening = ` ${text.slice(0, NUMBERS.EARLY_WORDS).join(" ")} `;
    const early = terms.filter((term) => bestForm(term, opening) > 0).length;
    const phrases = terms.slice(1).filter((term, at) => areNeighbours(terms[at], term, whole)).length;
    return (
      (NUMBERS.WHOLE_NAME * named) / Math.max(name.length, 1) +
      (NUMBERS.EARLY * early) / terms.length +
      NUMBERS.PHRASE * phrases
    );
  }

  weight(position, terms) {
    const product = split(this.products[position]);
    const asked = new Set(terms.flatMap((term) => [...term.forms.keys()].flatMap(split)));
    const unasked = product.filter((word) => !asked.has(word)).length / Math.max(product.length, 1);
    return 1 - NUMBERS.OTHER_PRODUCT * unasked;
  }

  occurs(form) {
    return form.includes(" ") ? this.having([form]).length > 0 : this.vocabulary.has(form);
  }

  beginningWith(start) {
    return this.sortedWords.filter((word) => word.startsWith(start));
  }
}

function split(text) {
  return text.match(/\S+/g) ?? [];
}

function counted(items) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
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
