package detect

import "bytes"

const maxMailbox = 64

func (a *anchors) addPII() {
	a.addShape(shape{is('@'), isAlnum}, (*Scanner).email)
	a.addShape(shape{is('+'), isDigit}, (*Scanner).phone)
	a.addShape(shape{isDigit, isDigit, isDigit, is('-')}, (*Scanner).ssn)
	a.addShape(shape{oneOf("23456"), isDigit, isDigit, isDigit}, (*Scanner).card)
}

func isMailboxByte(c byte) bool { return isDotted(c) || c == '+' }

// mailboxReach returns the start of the word before i, which an @ would turn into an address.
func (s *Scanner) mailboxReach(i int) int {
	start := s.runBack(i, isMailboxByte, maxMailbox+1)
	if i-start > maxMailbox {
		return i
	}
	start = s.wordStart(start, i)
	return start + span(s.slice(start, i), not(isAlnum))
}

func (s *Scanner) email(at int) {
	start := s.mailboxReach(at)
	if start == at || equalFold(s.slice(start, at), "git") {
		return
	}
	s.consider(start)
	end := at + len(bytes.TrimRight(s.slice(at, s.run(at+1, isDotted, 255)), ".-_"))
	login := s.at(start-1) == ':' && contains(s.slice(s.runBack(start, isGraphic, maxName), start), "://")
	if !login && isEmail(s.slice(start, end)) {
		s.report(start, end, "EMAIL")
	}
}

func isEmail(value []byte) bool {
	mailbox, domain, _ := bytes.Cut(value, []byte("@"))
	dot := bytes.LastIndexByte(domain, '.')
	top := domain[dot+1:]
	return len(mailbox) > 0 && all(mailbox, isMailboxByte) && dot > 0 && all(domain, isDotted) && len(top) >= 2 && all(top, isLetter) &&
		!wordList(" png jpg jpeg gif svg webp js css service ").has(top)
}

// startsNumber reports whether a number that starts at i is not the rest of a word or of another number.
func (s *Scanner) startsNumber(i int) bool {
	return s.startsWord(i) && s.at(i-1) != '_' && (!among(s.at(i-1), ".-") || !isAlnum(s.at(i-2)))
}

func (s *Scanner) endsNumber(i int) bool {
	return !isWordByte(s.at(i)) && (!among(s.at(i), ".-") || !isAlnum(s.at(i+1)))
}

// digitGroups reads up to limit digits at i, in groups that one of the separators divides.
func (s *Scanner) digitGroups(i int, separators string, limit int) (end, digits int) {
	for {
		end = s.run(i, isDigit, limit+1)
		if digits += end - i; digits >= limit || !among(s.at(end), separators) {
			return end, digits
		}
		if i = s.run(end, oneOf(separators), 2); !isDigit(s.at(i)) {
			return end, digits
		}
	}
}

// phone handles a number in E.164's form, with or without the usual spacing.
func (s *Scanner) phone(i int) {
	if s.consider(i); isAlnum(s.at(i-1)) || s.at(i+1) == '0' {
		return
	}
	if end, digits := s.digitGroups(i+1, " -()", 15); digits >= 10 && digits <= 15 && s.endsNumber(end) {
		s.report(i, end, "PHONE")
	}
}

func (s *Scanner) ssn(i int) {
	if s.consider(i); !s.startsNumber(i) {
		return
	}
	end, digits := s.digitGroups(i, "-", 9)
	if n := s.slice(i, end); digits == 9 && len(n) == 11 && n[3] == '-' && n[6] == '-' && s.endsNumber(end) &&
		n[0] != '9' && !starts(n, "000") && !starts(n, "666") && !starts(n[4:], "00") && !starts(n[7:], "0000") {
		s.report(i, end, "SSN")
	}
}

func (s *Scanner) card(i int) {
	if s.consider(i); !s.startsNumber(i) {
		return
	}
	for _, length := range [...]int{16, 15, 14, 19, 13} {
		end, digits := s.digitGroups(i, " -", length)
		if digits == length && end-i <= length+4 && s.endsNumber(end) && passesLuhn(s.slice(i, end)) && !s.isJSONValue(i) {
			s.report(i, end, "CARD_NUMBER")
			return
		}
	}
}

// isJSONValue reports whether i follows a quoted name and a colon directly.
func (s *Scanner) isJSONValue(i int) bool {
	return bytes.HasSuffix(s.before(s.runBack(i, isBlank, 2), 2), []byte(`":`))
}

func passesLuhn(number []byte) bool {
	sum, doubled := 0, false
	for k := len(number) - 1; k >= 0; k-- {
		if !isDigit(number[k]) {
			continue
		}
		digit := int(number[k] - '0')
		if doubled {
			digit = digit*2%10 + digit/5
		}
		sum, doubled = sum+digit, !doubled
	}
	return sum%10 == 0
}
