package detect

import "bytes"

// A few secrets show what they are only some way in: acme_ is just a word until
// a random body follows. Their start has to be held back on suspicion, and the
// functions here decide how much. Each start depends only on the text before the
// argument, and never falls as that grows, so a rule that starts its finding no
// earlier than they say finds the same however the stream is cut.

const (
	// maxReach is the length of the longest word that is held on suspicion.
	maxReach = 128
	// wordEvidence is how many letters show that a token is an ordinary word.
	wordEvidence = 4
)

// holdFrom returns the first onset that a finding anchored at i or later may have.
func (s *Scanner) holdFrom(i int) onset {
	s.floor = max(i-maxContext, 0)
	first := s.loginReach(i)
	if s.pii {
		first = min(first, s.mailboxReach(i))
	}
	for _, rule := range s.user {
		if rule.leadsSecret {
			first = min(first, rule.secretReach(&s.text, i))
		}
	}
	return s.reach(i).orEarlier(onsetAt(first))
}

// considerWord considers a token that starts at first and has its mark at i, as far back as it was held.
func (s *Scanner) considerWord(first, i int) {
	word := s.reach(i)
	if word.telling == i && among(s.at(i), "_:") {
		word.telling++
	}
	s.considerAfter(max(first, word.start), word.telling)
}

// reach returns the onset of a token that the word before i would be a part of.
// Ordinary words are not telling, nor is whatever is typed at a prompt or redrawn in place.
func (s *Scanner) reach(i int) onset {
	run := s.runBack(i, isWordByte, maxReach)
	if run == i || i-run == maxReach {
		return onsetAt(i)
	}
	first := s.wordStart(run, i)
	if s.patient || first == i {
		return onsetAt(first)
	}
	if s.interactive(run, isDigit(s.at(first))) {
		return onset{first, i}
	}
	if opener := s.at(run - 1); opener == '=' || isQuote(opener) && !isAlnum(s.at(run-2)) {
		return onsetAt(first) // no prompt ends so
	}
	for start := first; start < i; {
		segment := s.slice(start, start+span(s.slice(start, i), isAlnum))
		if len(segment) > 0 && (!startsLikeWord(segment) || start > first && startsMarker(segment)) {
			return onset{first, start}
		}
		start += len(segment) + 1
	}
	return onset{first, i}
}

// interactive reports whether i is on a line that someone types on, or that is being redrawn.
func (s *Scanner) interactive(i int, number bool) bool {
	line := s.lineBefore(i, 256)
	if bytes.IndexByte(line, '\r') >= 0 || starts(line, "> ") || starts(line, "... ") {
		return true
	}
	for k := 0; k+1 < len(line); k++ {
		if line[k+1] != ' ' && line[k+1] != esc {
			continue
		}
		joined := k > 0 && isGraphic(line[k-1])
		switch line[k] {
		case '$', '?':
			return true
		case '#', '%':
			if joined {
				return true
			}
		case '>':
			if joined && line[k-1] != '-' && line[k-1] != '=' || k > 1 && line[k-1] == '=' && isAlnum(line[k-2]) {
				return true
			}
		case ':':
			if number || joined && line[k-1] == ']' && contains(line[:k], "In [") {
				return true
			}
		}
	}
	return false
}

// loginReach returns the start of the password, if the text before i is the user:password of a data source name.
func (s *Scanner) loginReach(i int) int {
	start := s.runBack(i, isLoginByte, maxReach)
	if start == i || i-start == maxReach {
		return i
	}
	user := s.run(start, isDotted, i-start)
	if user < i && s.at(user) == '=' {
		start = user + 1
		user = s.run(start, isDotted, i-start)
	} else if opener := s.at(start - 1); !isQuote(opener) && (opener != ' ' || !among(s.at(start-2), ":=")) {
		return i
	}
	if user == i || s.at(user) != ':' || !isLower(s.at(start)) {
		return i
	}
	return user + 1
}

func isLoginByte(c byte) bool { return isGraphic(c) && !isQuote(c) }
