package detect

import (
	"bytes"

	"pentect/bindings"
)

// markedTokens have no prefix, but a mark in the middle or at the end. Their head and tail have a least length.
var markedTokens = [...]struct {
	label, mark          string
	headClass, tailClass func(byte) bool
	head, tail           int
}{
	{"TELEGRAM_BOT_TOKEN", ":AA", isDigit, isURLSafe, 6, 30},
	{"AZURE_CLIENT_SECRET", "Q~", isEntraByte, isEntraByte, 4, 30},
	{"AZURE_KEY", "JQQJ99", isAlnum, isAlnum, 32, 18},
	{"AZURE_DEVOPS_TOKEN", "AZDO", isAlnum, isAlnum, 75, 4},
	{"AZURE_STORAGE_KEY", "+ASt", isUnpaddedBase64, isBase64, 76, 6},
	{"AZURE_COSMOS_KEY", "ACDb", isUnpaddedBase64, isBase64, 76, 6},
	{"TERRAFORM_TOKEN", ".atlasv1.", isURLSafe, isURLSafe, 14, 50},
	{"FIREBASE_SERVER_KEY", ":APA91b", isURLSafe, isURLSafe, 11, 100},
	{"NEW_RELIC_LICENSE_KEY", "NRAL", isAlnum, isAlnum, 36, 0},
	{"MAILCHIMP_API_KEY", "-us", isHex, isDigit, 32, 1},
}

func isEntraByte(c byte) bool { return isDotted(c) || c == '~' }

// addUnprefixed adds the tokens that the table of formats cannot describe.
func addUnprefixed(a *anchors) {
	a.add(exactly("_", isURLSafe, isURLSafe, isURLSafe, isURLSafe), findUnknownToken)
	a.add(shape{oneOf("MNO"), oneOf("DTjz"), isLetter, isAlnum, isAlnum}, findDiscordToken).rejects = func(rest []byte) bool {
		return len(rest) > 22 && !all(rest[5:22], isURLSafe)
	}
	a.add(exactly("-", isHex, isHex, isHex, isHex), findMailgunKey).rejects = func(rest []byte) bool {
		return len(rest) > 9 && rest[9] != '-'
	}
	for _, row := range markedTokens {
		a.add(exactly(row.mark, row.tailClass)[:len(row.mark)+min(row.tail, 1)], func(p *probe, i int) {
			first := p.wordStart(p.runBack(i, row.headClass, maxReach), i)
			// A head that is much longer is base64 or a Firebase device's ID, which has the mark by chance.
			if i-first < row.head || i-first > max(2*row.head, 52)-1 || row.mark == ":APA91b" && !p.has(i-row.head, "AAAA") {
				return
			}
			considerWord(p, first, i)
			if !p.has(i, row.mark) {
				return
			}
			tail := i + len(row.mark)
			end, _ := p.tokenRun(tail, row.tailClass, maxToken)
			end = tail + len(bytes.TrimRight(p.slice(tail, end), "."))
			value := p.slice(first, end)
			if n := end - tail; n >= row.tail && n <= 2*row.tail+20 && LooksRandom(value) && !isPlaceholder(value) {
				p.report(p.candidate.start, end, row.label)
			}
		})
	}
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
const idPrefixes wordList = ` pk pub public publishable phc id uid uuid cus ch pi pm in sub si cs cp evt acct price
 plan txn tr po re dp ii il ba card src seti we msg msgbatch req resp call toolu srvtoolu mcptoolu fc rs ws run step
 thread asst vs file batch chatcmpl cmpl gen org user usr team prj proj dpl job task trace span event order ord inv
 item doc obj node client app conn wf container cntr sha sha1 sha256 sha512 md5 hash commit build cache tmp temp chunk
 img image asset request session sess ses cursor `

// isObjectID reports whether value is prefix_body with a prefix that IDs have, or with a body that sorts by time
// and so starts with small digits, as a ULID does.
func isObjectID(value []byte) bool {
	prefix, body, found := bytes.Cut(value, []byte("_"))
	return found && (idPrefixes.has(prefix) || len(body) >= 22 && len(body) <= 26 && starts(body, "01"))
}

// findUnknownToken handles a prefix, the underscore at i and a random body.
func findUnknownToken(p *probe, i int) {
	first := p.wordStart(p.runBack(i, isWordByte, 40), i)
	prefix := p.slice(first, i)
	marked, ok := readPrefix(prefix)
	if !ok || among(p.at(first-1), "-+$") && !isBreak(p.at(first-2)) && !marked {
		return
	}
	considerWord(p, first, i)
	if p.knownWordAt(i+1) || !marked && p.run(i+1, isAlnum, 8) < i+9 {
		return
	}
	end, _ := p.tokenRun(i+1, isURLSafe, maxToken)
	body := p.slice(i+1, end)
	if len(body) < minBody || !mayOpenBody(body) || !isGenerated(body) ||
		isJoinedName(p.slice(first, end)) || isPlaceholder(body) {
		return
	}
	made := compositionOf(body)
	isRandom := made.other >= 4*made.words || made.other >= 2*made.words && some(body, isDigit)
	if isRandom && (marked || isUnmarkedToken(p, first, end, prefix, body)) {
		p.report(p.candidate.start, end, bindings.Label(string(prefix[:span(prefix, isAlnum)])+"_token"))
	}
}

// minBody is the length of the shortest body of an unknown vendor's token.
const minBody = 20

// mayOpenBody is a quick test of a body's first bytes, which nearly every name in source code fails.
// Text that is too short to tell passes.
func mayOpenBody(text []byte) bool {
	if len(text) < minBody {
		return true
	}
	head := text[:minBody]
	if min(head[7], head[11], head[15], head[19]) < '-' {
		return false
	}
	joints := bytes.Count(head, []byte("_"))
	isConstant := joints > 0 && !some(head, isLower) // ATTR_POLICY_DUMP_MAX
	return joints <= 2 && !isConstant && !startsKnownWord(head) && all(head, isURLSafe)
}

// readPrefix reports whether prefix is one that a vendor could have chosen, and whether it has a marker.
func readPrefix(prefix []byte) (marked, ok bool) {
	if len(prefix) < 2 || len(prefix) > 24 || !isLetter(prefix[0]) || some(prefix, isLower) && some(prefix[1:], isUpper) {
		return false, false
	}
	count := 0
	for segment := range bytes.SplitSeq(prefix, []byte("_")) {
		count++
		isPublic := wordList(" pk pub public publishable id pentect ").has(segment)
		if len(segment) == 0 || len(segment) > 12 || count > 3 || isPublic {
			return false, false
		}
		marked = marked || markers.has(segment) && !wordList(" test prod ").has(prefix)
	}
	first := prefix[:span(prefix, isAlnum)]
	return marked, !idPrefixes.has(first) || marked && !wordList(" cs cache ").has(first) && count > 1
}

// isUnmarkedToken rules out the IDs, digests and file names that look like a token without a marker.
func isUnmarkedToken(p *probe, start, end int, prefix, body []byte) bool {
	isFile := p.at(end) == '.' && isLetter(p.at(end+1)) || p.at(start-1) == '/' && p.at(end) == '/'
	isCode := among(p.at(end), "(+") || p.at(start-1) == '.'
	name := p.before(p.runBack(start, oneOf(" \"'\\:="), 8), 8)
	isID := endsFold(name, "id") && !endsFold(name, "valid") || endsFold(name, "cursor")
	switch {
	case len(body) < 24, isFile, isCode, isID, isObjectID(p.slice(end-len(body)-2, end)), isNumbered(body):
		return false
	case hasDigest(body):
		isWord := inDictionary(prefix) || len(body) == 32 && isMostlyWords(prefix) // a UUID without dashes
		return all(body, isHex) && len(body) >= 32 && !some(prefix, is('_')) && !isWord
	}
	return isMixed(body) || len(body) >= 32
}

// isNumbered reports whether a body is a long number with little around it, as in add_Neg9223372036854775808_int64.
func isNumbered(body []byte) bool {
	const minNumber, maxAround = 12, 15
	longest := 0
	for at := 0; at < len(body); at++ {
		size := span(body[at:], isDigit)
		longest, at = max(longest, size), at+size
	}
	return longest >= minNumber && len(body)-longest <= maxAround && !all(body, isHex)
}

// findMailgunKey handles 32, 8 and 8 hexadecimal digits with dashes between, the first of which is at i.
func findMailgunKey(p *probe, i int) {
	first := p.runBack(i, isHex, 33)
	if i-first != 32 || !p.startsWord(first) {
		return
	}
	considerWord(p, first, i)
	if p.run(i+1, isHex, 9) == i+9 && p.at(i+9) == '-' && p.run(i+10, isURLSafe, 9) == i+18 && !isFiller(p.slice(first, i)) {
		p.report(p.candidate.start, i+18, "MAILGUN_API_KEY")
	}
}

// findDiscordToken handles a bot's token: its number in base64, a time and a signature.
func findDiscordToken(p *probe, i int) {
	p.consider(i)
	if !p.startsWord(i) || p.knownWordAt(i) {
		return
	}
	end := i
	for part, size := range [...]struct{ min, max int }{{23, 28}, {6, 7}, {27, 40}} {
		start := end + min(part, 1)
		if part > 0 && p.at(end) != '.' {
			return
		}
		end = p.run(start, isURLSafe, size.max+1)
		if end-start < size.min || end-start > size.max {
			return
		}
	}
	if !isPlaceholder(p.slice(i, end)) {
		p.report(i, end, "DISCORD_BOT_TOKEN")
	}
}
