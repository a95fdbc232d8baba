package detect

import (
	"bytes"

	"pentect/bindings"
)

// addUnprefixed adds the tokens that the table cannot describe: those of an
// unknown vendor, and those whose mark is somewhere in the middle.
func (a *anchors) addUnprefixed() {
	a.addShape(shape{is('_'), isURLSafe, isURLSafe, isURLSafe, isURLSafe}, (*Scanner).unknownVendor)
	a.addShape(exactly(":AA"), (*Scanner).telegram)
	a.addShape(exactly("Q~"), (*Scanner).entraSecret)
	a.addShape(exactly("JQQJ"), (*Scanner).azureKey)
	a.addShape(exactly(".atl"), (*Scanner).terraformToken)
	a.addShape(exactly("-us", isDigit), (*Scanner).mailchimp)
	a.addShape(exactly(":APA"), (*Scanner).firebaseServerKey)
	a.addShape(shape{oneOf("MNO"), oneOf("DTjz"), isAlnum, isAlnum, isAlnum}, (*Scanner).discord)
}

// markers are the parts of a prefix that say that a token is a secret.
const markers wordList = ` live test prod key api apikey secret token tok tkn pat sk sec priv auth access `

// startsMarker reports whether segment is a marker, or all that there is of it so far.
func startsMarker(segment []byte) bool {
	return markers.any(segment, func(segment []byte, marker string) bool {
		return len(segment) <= len(marker) && startsFold(segment, marker[:len(segment)])
	})
}

// idPrefixes start the IDs of objects, and public keys, in well-known APIs.
const idPrefixes wordList = ` pk pub public publishable phc id uid uuid cus ch pi pm in sub si cs evt acct price plan txn tr po re dp ii il ba card
 src seti we msg msgbatch req resp call toolu srvtoolu mcptoolu fc rs ws run step thread asst vs file batch chatcmpl cmpl gen org user usr
 team prj proj dpl job task trace span event order ord inv item doc obj node client app conn wf container cntr sha sha1 sha256 sha512
 md5 hash commit build cache tmp temp chunk img image asset request session sess ses cursor `

// isObjectID reports whether value is prefix_body, and the prefix one that IDs have.
func isObjectID(value []byte) bool {
	prefix, _, found := bytes.Cut(value, []byte("_"))
	return found && idPrefixes.has(prefix)
}

// unknownVendor handles a prefix, the underscore at i and a random body.
func (s *Scanner) unknownVendor(i int) {
	if i+minBody < len(s.b) && !opensBody(s.b[i+1:][:minBody]) {
		return
	}
	first := s.wordStart(s.runBack(i, isWordByte, 40), i)
	prefix := s.slice(first, i)
	marked, ok := readPrefix(prefix)
	if !ok || among(s.at(first-1), "-+$") && !isBreak(s.at(first-2)) && !marked {
		return
	}
	if s.considerWord(first, i); s.skipsKnownWord(i + 1) {
		return
	}
	class, shortest := isAlnum, 24
	if marked {
		shortest = minBody
	}
	head := s.run(i+1, class, maxToken)
	if head-i > 8 || marked {
		class = isURLSafe
	}
	end := s.run(i+1, class, maxToken)
	body := s.slice(i+1, end)
	if len(body) < shortest || !opensBody(body[:minBody]) || head-i <= 8 && !marked || isPlaceholder(body) || !isGenerated(body) {
		return
	}
	if t := textureOf(body); t.odd < 2*t.wordy || !some(body, isDigit) && t.odd < 4*t.wordy || !marked && !s.isUnmarkedToken(first, end, prefix, body) {
		return
	}
	s.report(s.candidate.start, end, bindings.Label(string(prefix[:span(prefix, isAlnum)])+"_token"))
}

// minBody is the length of the shortest body of an unknown vendor's token.
const minBody = 20

// opensBody is a quick test of a body's first bytes, which nearly every name in source code fails.
func opensBody(head []byte) bool {
	if !isURLSafe(head[minBody-1]) || !isURLSafe(head[minBody/2]) {
		return false
	}
	return all(head, isURLSafe) && bytes.Count(head, []byte("_")) <= 2 && some(head, isLetter) && !startsKnownWord(head)
}

// readPrefix reports whether prefix is one that a vendor could have chosen, and whether it has a marker.
func readPrefix(prefix []byte) (marked, ok bool) {
	if len(prefix) < 2 || len(prefix) > 24 || !isLetter(prefix[0]) || some(prefix, isLower) && some(prefix[1:], isUpper) {
		return false, false
	}
	count := 0
	for segment := range bytes.SplitSeq(prefix, []byte("_")) {
		if count++; len(segment) == 0 || len(segment) > 12 || count > 3 || wordList(" pk pub public publishable id pentect ").has(segment) {
			return false, false
		}
		marked = marked || markers.has(segment) && !wordList(" test prod ").has(prefix)
	}
	first := prefix[:span(prefix, isAlnum)]
	return marked, !idPrefixes.has(first) || marked && !wordList(" cs cache ").has(first) && count > 1
}

// isUnmarkedToken rules out the IDs, digests and file names that look like a token without a marker.
func (s *Scanner) isUnmarkedToken(start, end int, prefix, body []byte) bool {
	if s.at(end) == '.' && isLetter(s.at(end+1)) || among(s.at(end), "(+") || s.at(start-1) == '/' && s.at(end) == '/' || s.at(start-1) == '.' {
		return false
	}
	role := s.before(s.runBack(start, oneOf(" \"'\\:="), 8), 8)
	if len(role) > 0 && (endsFold(role, "id") && !endsFold(role, "valid") || endsFold(role, "cursor")) {
		return false
	}
	if hasDigest(body) {
		return all(body, isHex) && len(body) >= 32 && !some(prefix, is('_')) && !inDictionary(prefix)
	}
	ulid := len(body) == 26 && body[0] == '0'
	return !ulid && (isMixed(body) || len(body) >= 32)
}

// telegram handles a bot's token: its number, a colon and 35 more bytes.
func (s *Scanner) telegram(i int) {
	number := s.runBack(i, isDigit, 13)
	if i-number < 6 || i-number > 12 {
		return
	}
	s.considerWord(number, i)
	if end := s.run(i+1, isURLSafe, 64); end-i > 32 && end-i < 40 && isGenerated(s.slice(i+1, end)) && !isFiller(s.slice(i+1, end)) {
		s.report(s.candidate.start, end, "TELEGRAM_BOT_TOKEN")
	}
}

// around reports the token that has its mark at i, if it has at least the given bytes before and after that.
func (s *Scanner) around(i int, mark string, class func(byte) bool, before, after int, label string) {
	first := s.wordStart(s.runBack(i, class, maxReach), i)
	if i-first < before {
		return
	}
	if s.considerWord(first, i); !s.has(i, mark) {
		return
	}
	body := i + len(mark)
	end := body + len(bytes.TrimRight(s.slice(body, s.run(body, class, maxToken)), "."))
	if end-body >= after && LooksRandom(s.slice(first, end)) && !isPlaceholder(s.slice(first, end)) {
		s.report(s.candidate.start, end, label)
	}
}

func (s *Scanner) entraSecret(i int) {
	if isDigit(s.at(i - 1)) {
		s.around(i, "Q~", func(c byte) bool { return isDotted(c) || c == '~' }, 4, 30, "AZURE_CLIENT_SECRET")
	}
}

func (s *Scanner) azureKey(i int) { s.around(i, "JQQJ99", isAlnum, 32, 18, "AZURE_KEY") }

func (s *Scanner) terraformToken(i int) {
	s.around(i, ".atlasv1.", isURLSafe, 14, 50, "TERRAFORM_TOKEN")
}

func (s *Scanner) firebaseServerKey(i int) {
	if starts(s.before(i, 11), "AAAA") {
		s.around(i, ":APA91b", isURLSafe, 11, 100, "FIREBASE_SERVER_KEY")
	}
}

func (s *Scanner) mailchimp(i int) {
	if i-s.runBack(i, isHex, 33) == 32 {
		s.around(i, "-us", isAlnum, 32, 1, "MAILCHIMP_API_KEY")
	}
}

// discord handles a bot's token: its number in base64, a time and a signature.
func (s *Scanner) discord(i int) {
	if s.consider(i); !s.startsWord(i) || s.skipsKnownWord(i) {
		return
	}
	end := i
	for part, size := range [...]struct{ min, max int }{{23, 28}, {6, 7}, {27, 40}} {
		start := end + min(part, 1)
		if part > 0 && s.at(end) != '.' {
			return
		}
		if end = s.run(start, isURLSafe, size.max+1); end-start < size.min || end-start > size.max {
			return
		}
	}
	if !isPlaceholder(s.slice(i, end)) {
		s.report(i, end, "DISCORD_BOT_TOKEN")
	}
}
