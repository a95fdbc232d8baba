package detect

import "bytes"

// maxNearby is how far along its line a name vouches for a string.
const maxNearby = 160

func addNearby(a *anchors) {
	a.addWords("securestring", func(p *probe, start, end int) {
		findBeforeName(p, field{strength: password, start: p.runBack(start, isDotted, 16), end: end})
	})
	for _, call := range [...]string{
		".fill(", "fill_in ", ".type(", "send_keys(", "sendKeys(", ".setValue(", ".val(", ").value = ",
	} {
		a.addText(call, findTypedIn)
	}
	a.addText("echo ", findPiped)
	a.addText("intf ", findPiped) // printf, less the start that source code is full of
	a.addText("<<< ", findHereString)
	a.add(anyCase("use "), findUsedAs).rejects = func(rest []byte) bool {
		word := rest[min(len("use "), len(rest)):]
		return len(word) > 5 && bytes.IndexByte(word[:6], ' ') >= 0 // too short for a secret
	}
}

// link is how firmly the text between a name and a string says that the string is the name's value.
type link uint8

const (
	unlinked link = iota
	possible      // only an unmistakable secret counts
	probable      // anything but words counts
	certain
)

// fallbacks come before the value that a secret has by default, or is expected to have.
const fallbacks wordList = ` || ?? ?: default= default( _or( orelse( tobe( equal( `

// linkOf judges the gap between a name, or else the last string after it, and the next string.
func linkOf(p *probe, f field, gap []byte, first bool) link {
	gap = bytes.TrimRight(gap, " \tLb@")
	name := p.slice(f.start, f.end)
	method := name[bytes.LastIndexByte(name, '.')+1:]
	last := byte(0)
	if len(gap) > 0 {
		last = gap[len(gap)-1]
	}
	switch follows := first && len(name) > 0 && len(gap) == 1; {
	case endsFold(gap, " or"), first && starts(gap, ") {") && isQuote(p.at(f.end)), fallbacks.any(gap, endsFold):
		return probable
	case follows && last == ',' && !f.suffixed: // define("PASSWORD", "…"), strcmp(password, "…")
		opener := p.runBack(f.start, oneOf(" \\\"'$&:"), 5) - 1
		callee := p.slice(p.runBack(opener, isWordByte, 32), opener)
		if p.at(opener) == '(' && wordList(" define cmp equal compare set put ").any(callee, containsFold) {
			return certain
		}
		return probable
	case follows && (last == '(' || last == '{'): // setPassword("…")
		if verb := method[:pieceLen(method)]; lookUps.has(verb) {
			return possible
		} else if f.strength == password && wordList(" set with equals ").has(verb) {
			return certain
		}
		return probable
	case first && starts(gap, ";s:"): // PHP's serialize
		return certain
	case !among(last, "([{,=>+?:"), among(last, "=:") && some(gap[max(0, len(gap)-3):], isWordByte): // another name's value
		return unlinked
	case f.strength == password && among(last, ",+?:[") && !some(gap, oneOf(");")) && (last != '[' || first && len(name) > 0):
		return probable
	}
	return possible
}

// findNearby handles the strings that follow a name on its line: arguments, defaults, a list, a row of VALUES.
func findNearby(p *probe, f field, i int) {
	p.consider(nowhere)
	i = p.closingQuote(i)
	f.quotedName = true
	for from, limit, first := i, i+maxNearby, true; i < limit; from, first = i, false {
		p.consider(nowhere)
		i = p.run(i, isBetweenStrings, limit-i)
		if isBreak(p.at(i)) && (p.at(i-1) == ':' || p.hasFound() && leavesOpen(p.slice(f.end, i))) {
			findOnNextLine(p, f, i)
		}
		start := p.closingQuote(i)
		if start == i {
			if p.at(i) != '\\' || p.at(i+1) == 'n' {
				return
			}
			i = p.run(i, is('\\'), maxSlashes)
			continue
		}
		if isBreak(p.at(start)) {
			return
		}
		l := linkOf(p, f, p.slice(from, i), first)
		if l == certain {
			judgeLiteral(p, f, i)
		}
		if l == unlinked || l == certain {
			i = start
			continue
		}
		p.consider(start)
		if p.has(start, `\"`) {
			start += len(`\"`) // source code in a string, as Gradle has
		}
		p.consider(start)
		start = afterScheme(p, start, p.run(start, isUnescapedLoginByte, len("{noop}")))
		isWord := l == possible && f.strength < password && p.knownWordAt(start)
		if isWord {
			p.consider(nowhere)
		}
		end := p.run(start, isUnescapedLoginByte, maxValue)
		value := p.slice(start, end)
		if hasMask(value) {
			return
		}
		i = p.closingQuote(end)
		f.ambiguous = true
		isNumberOrFlag := all(value, oneOf("0123456789+-.ei")) || p.at(start) == '-'
		isName := hasDigest(value) || isObjectID(value) || all(value, isLower) && f.start < f.end
		isProbable := l == probable && !isNumberOrFlag && (first || !isName)
		isSecret := isProbable && f.admits(value, true) || !isWord && f.strength > faint && isUnmistakable(value, f.strength)
		if i > end && p.at(i) != ':' && isSecret {
			p.report(start, end, p.label(f))
			limit = max(limit, min(i+4, f.end+maxLag/2))
		}
		i = max(i, start+1)
	}
}

func isBetweenStrings(c byte) bool     { return !isBreak(c) && !isQuote(c) && c != '\\' && c != '<' }
func isUnescapedLoginByte(c byte) bool { return isLoginByte(c) && c != '\\' }
func isASCIILoginByte(c byte) bool     { return isASCII(c) && isUnescapedLoginByte(c) }

// leavesOpen reports whether an expression goes on after the line: "…" + or ("…".
func leavesOpen(line []byte) bool {
	unclosed := bytes.Count(line, []byte("(")) > bytes.Count(line, []byte(")"))
	return endsFold(line, "+") || unclosed && isQuote(line[len(line)-1])
}

// wordAt reads the word at i, with or without quotes, less a user: before it. A variable or an ordinary word is empty.
func wordAt(p *probe, i int) quotation {
	start := p.closingQuote(i)
	p.consider(start)
	isOrdinary := start == i && isLower(p.at(start)) && p.knownWordAt(start) && p.at(start+len("root")) != ':'
	if p.at(start) == '$' || isOrdinary && p.at(i-2) != '-' {
		return quotation{start, start, start}
	}
	end := p.run(start, isUnescapedLoginByte, maxValue)
	if user, _, found := bytes.Cut(p.slice(start, end), []byte(":")); found && all(user, isLower) {
		start += len(user) + 1
	}
	return quotation{start, end, p.closingQuote(end)}
}

// findPiped handles echo SECRET | docker login --password-stdin.
func findPiped(p *probe, _, i int) {
	for _, option := range [...]string{"-n ", "%s ", "'%s' ", `"%s" `, `'%s\n' `} {
		if p.has(i, option) {
			i += len(option)
		}
	}
	findEncoded(p, i)
	q := wordAt(p, i)
	value := p.slice(q.start, q.end)
	isLogin := p.at(q.start-1) == ':' && len(value) >= 4 && !isNonSecret(value)
	if !isLogin && !isWordAndNumber(value) && !isUnmistakable(value, password) {
		return
	}
	if pipe := p.pad(q.after); p.at(pipe) == '|' {
		reportIfNamed(p, q, pipe, " passw login token secret sudo kinit ")
	}
}

// findHereString handles docker login --password-stdin <<< SECRET.
func findHereString(p *probe, start, i int) {
	findEncoded(p, i)
	if inCommand(p, start, " login sudo kinit passwd vncpasswd smbpasswd chpasswd --password-stdin --with-token ") {
		findShellWord(p, field{ambiguous: true}, i, "SECRET")
	}
}

// findUsedAs handles "use SECRET as the password".
func findUsedAs(p *probe, i int) {
	if !p.startsWord(i) {
		return
	}
	q := wordAt(p, i+len("use "))
	if !isUnmistakable(p.slice(q.start, q.end), password) {
		return
	}
	if p.has(q.after, " as ") || p.has(q.after, " for ") || p.has(q.after, " to ") {
		reportIfNamed(p, q, q.after, " passw token secret key auth log ")
	}
}

func reportIfNamed(p *probe, q quotation, i int, words wordList) {
	rest := p.slice(i, p.run(i, func(c byte) bool { return !isBreak(c) && c != '<' }, maxNearby))
	if words.any(rest, containsFold) || endsFold(rest, "| base64") {
		p.report(q.start, q.end, "SECRET")
	}
}
