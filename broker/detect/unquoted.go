package detect

import "bytes"

// findUnquoted judges the value without quotes at i.
func findUnquoted(p *probe, f field, i int) {
	p.consider(i)
	if p.has(i, pemBegin) {
		findPrivateKey(p, i, p.label(f))
		return
	}
	if f.strength == faint && p.knownWordAt(i) {
		return
	}
	if word := p.run(i, isURLSafe, 17); p.at(word) == ' ' && schemes.has(p.slice(i, word)) {
		i, f.ambiguous = word+1, true
		if assignsAt(p, i) {
			return // Bearer realm="api"
		}
	}
	stop := unquotedEnd(p, f, i)
	end := withoutPunctuation(p, f, i, stop)
	switch {
	case end == i, p.maskAt(stop) > 0, end < stop && isListedVariable(f, p.plain(i, end), p.at(end)):
	case p.at(stop-1) == '=' && p.at(stop) == '"' && isWordy(p.slice(i, stop-1)): // the next attribute, :show="…"
	case p.at(stop) == ' ' && (!f.unspaced || f.plainLine) && findPhrase(p, f, i, stop):
	default:
		judge(p, f, i, end, false)
	}
}

// isListedVariable reports whether a value and the sign after it are a part of a list of arguments or fields: pw2,
func isListedVariable(f field, value []byte, sign byte) bool {
	isNumbered := isWordAndNumber(value) && isDigit(value[len(value)-2]) && !namesSecret(value) // tiger42, unlike input2
	if !all(value, isDotted) || LooksRandom(value) || f.strength == password && (looksChosen(value) || isNumbered) {
		return false
	}
	return !f.unspaced || isWordy(value) && sign != ';' && sign != '.'
}

// unquotedEnd returns where a value without quotes stops.
func unquotedEnd(p *probe, f field, start int) int {
	limit := start + MaxFinding - maxSlashes
	for i, brackets := start, 0; ; i++ {
		i = p.colouredRun(i, isAlnum, limit-i)
		if among(p.at(i), "(){}") {
			brackets++
		}
		switch c := p.at(i); {
		case i >= limit, !isGraphic(c), p.colour(i) > i, p.maskAt(i) > 0:
			return i
		case among(c, "&#") && f.query, p.has(i, ")]") && f.query, among(c, "&;,") && startsParameter(p, i+1):
			return i
		case among(c, "=:") && i-start < longValue && i > start+2 && repeatsName(p, f, i),
			brackets >= 6 && i-start > 64 && i-start < longValue: // minified code
			return start
		case f.plainLine && !f.query:
		case c == '"', p.has(i, "</"), p.has(i, "&quot;"):
			return i
		case c == '\'' || c == '`':
			if next := p.at(i + 1); !isGraphic(next) || among(next, `,;)]}."\`) {
				return i
			}
		case c == '\\':
			run := p.run(i, is('\\'), maxSlashes)
			if next := p.at(run); !isGraphic(next) || among(next, `"'nrt`) || p.has(run, "u0026") {
				return i
			}
			i = run - (run-i+1)%2
		}
	}
}

// repeatsName reports whether the field's name comes again just before i, which makes that the field.
func repeatsName(p *probe, f field, i int) bool {
	return f.end > f.start && bytes.HasSuffix(p.before(i, maxName), p.slice(f.start, f.end))
}

// startsParameter reports whether the next name=value of a query or a connection string is at i.
func startsParameter(p *probe, i int) bool {
	if p.has(i, "amp;") {
		i += len("amp;")
	}
	end := p.run(i, isDotted, 40)
	if p.at(i-1) == ';' && p.at(end) == ' ' && end > i {
		end = p.run(end+1, isLetter, 20)
	}
	name, assigns := p.slice(i, end), p.at(end) == '=' || p.at(end) == ':' && p.at(i-1) == ','
	return assigns && isLetter(p.at(i)) &&
		(isMostlyWords(name) || wordList(" id db uid pwd ssl tls vers gid sig se sp sv ").has(name))
}

// withoutPunctuation returns the end of [start, end) less the punctuation of the text around it.
func withoutPunctuation(p *probe, f field, start, end int) int {
	rest := p.slice(start, end-1)
	if f.plainLine && isBreak(p.at(end)) && (f.isVariable() && !all(rest, isURLSafe) || isRandomPassword(rest)) {
		return end
	}
	for stop := max(start, end-8); end > stop; end-- {
		value := p.slice(start, end)
		switch last := value[len(value)-1]; last {
		case ',', ';':
		case ':':
			if !bytes.HasSuffix(value, []byte("):")) {
				return end
			}
		case '.':
			if f.opensLine {
				return end
			}
		case ')', ']', '}', '>':
			opener := "([{<"[bytes.IndexByte([]byte(")]}>"), last)]
			if bytes.IndexByte(value, opener) >= 0 || f.plainLine && !all(value[:len(value)-1], isDotted) {
				return end
			}
		default:
			return end
		}
	}
	return end
}

// findWithBlanks handles PASSWORD=with some spaces, as env prints it, unless the rest of the line is a command.
func findWithBlanks(p *probe, f field, start, i int) bool {
	const programs wordList = ` psql mysql mysqldump mongo mongosh sqlcmd node npm npx yarn pnpm python pytest java mvn
 gradle go cargo make docker kubectl helm terraform ansible bash sh ssh sudo exec env php ruby rails rake bundle dotnet
 curl git restic borg `
	end := p.run(i, not(isBreak), maxName*2)
	first, rest := p.slice(start, i), bytes.TrimRight(p.slice(i, end), " ")
	words := 0
	for word := range bytes.FieldsSeq(rest) {
		words++
		name, _, assigns := bytes.Cut(word, []byte("="))
		isProgram := programs.has(word) || isStopWord(word) || all(word, isDotted) && !all(word, isAlnum)
		if !isAlnum(word[0]) || assigns && all(name, isDotted) || words == 1 && isProgram {
			return false
		}
	}
	standsAlone := isWordy(rest) && (LooksRandom(first) || words < 2 && !isWordy(first)) // PASSWORD=tiger42 deploy
	if !isBreak(p.at(end)) || standsAlone || isNonSecret(first) {
		return false
	}
	judge(p, f, start, i+len(rest), true)
	return p.hasFound()
}

// findScalarWithBlanks handles a password with blanks that fills a line of YAML or INI, and does not read as words.
func findScalarWithBlanks(p *probe, f field, start, i int) bool {
	end := p.run(i, func(c byte) bool { return c >= ' ' && !isQuote(c) && !among(c, `#=:(){}<\`) }, maxName)
	first, rest := p.slice(start, i), bytes.TrimRight(p.slice(i+1, end), " ")
	if !isBreak(p.at(end)) || len(rest) == 0 || !isAlnum(rest[0]) || isWordy(first) || isWordy(rest) {
		return false
	}
	if !isMessage(rest) && f.admits(first, false) {
		p.report(start, i+1+len(rest), p.label(f))
	}
	return p.hasFound()
}

// findPhrase handles a value that goes on after the blank at i: a passphrase, or
// else a sentence or an expression. It reports whether that settles the field.
func findPhrase(p *probe, f field, start, i int) bool {
	first, next, name := p.slice(start, i), p.at(i+1), p.slice(f.start, f.end)
	isSeed := endsFold(name, "phrase") || endsFold(name, "mnemonic")
	switch {
	case !isGraphic(next), next == '#', next == '\\', p.has(i+1, "//"):
		return false
	case f.plainLine && f.strength == password && f.isVariable():
		return findWithBlanks(p, f, start, i)
	case f.unspaced:
		return false
	case f.plainLine && f.strength == password && findScalarWithBlanks(p, f, start, i):
		return true
	case !isWordy(first): // part1 + part2
		return among(next, "+*/%&|?<>=!{") && !LooksRandom(first) && !isAlnum(p.at(i+2)) && !looksChosen(first)
	case !f.opensLine && !isSeed, f.strength < password, !all(first, isLetter), isStopWord(first):
		findInSentence(p, f, start, true)
		return true
	}
	end, words := i, 1
	for ; p.at(end) == ' ' && isAlnum(p.at(end+1)) && words < 32; words++ {
		word := end + 1
		end = p.run(word, isURLSafe, 32)
		if isStopWord(p.slice(word, end)) && !isSeed {
			return true
		}
	}
	isCaption := isUpper(first[0]) && words < 4 && !some(p.slice(i, end), isUpperAlnum)
	if words >= 3 && isBreak(p.at(end)) && !isCaption {
		judge(p, f, start, end, true)
	}
	return true
}
