package detect

import (
	"bytes"
	"sync"
)

// vendorTree holds the table's prefixes, a byte a level.
type vendorTree struct{ first [256]*vendorNode }

type vendorNode struct {
	edges    []byte
	children []*vendorNode
	row      *formatRow
}

var vendors = sync.OnceValue(func() *vendorTree {
	tree := &vendorTree{}
	for i := range formatRows {
		prefix := formatRows[i].prefix
		if tree.first[prefix[0]] == nil {
			tree.first[prefix[0]] = &vendorNode{}
		}
		node := tree.first[prefix[0]]
		for _, c := range []byte(prefix[1:]) {
			if node.child(c) == nil {
				node.edges, node.children = append(node.edges, c), append(node.children, &vendorNode{})
			}
			node = node.child(c)
		}
		node.row = &formatRows[i]
	}
	return tree
})

func (n *vendorNode) child(c byte) *vendorNode {
	for i, edge := range n.edges {
		if edge == c {
			return n.children[i]
		}
	}
	return nil
}

func (a *anchors) addVendors() {
	for i := range formatRows {
		body := formatRows[i].alphabet.class()
		a.admit(exactly(formatRows[i].prefix, body, body))
	}
	a.addUnprefixed()
}

// vendorToken handles a token of the table at i. The longest prefix that fits gives the label.
func (s *Scanner) vendorToken(i int) {
	if !s.startsWord(i) {
		return
	}
	s.consider(i)
	s.vendorFrom(s.anchors.vendors.first[s.b[i]], i, i+1)
}

func (s *Scanner) vendorFrom(node *vendorNode, start, i int) bool {
	if len(node.edges) > 0 {
		if next := node.child(s.at(i)); next != nil && s.vendorFrom(next, start, i+1) {
			return true
		}
	}
	return node.row != nil && s.vendorBody(node.row, start, i)
}

// maxToken is the length of the longest vendor token.
const maxToken = 8192

// vendorBody reads a token's body at i. Vendors change their lengths, and a
// token that is cut short is still a secret, so after a prefix that ordinary
// text does not have, the table's length and alphabet are only a guide.
func (s *Scanner) vendorBody(row *formatRow, start, i int) bool {
	i = s.uncoloured(i)
	last := row.prefix[len(row.prefix)-1]
	distinct := len(row.prefix) >= 4 && !isAlnum(last) && last != '.' && row.prefix != "key-" && row.prefix != "API-" || len(row.prefix) >= 6
	class, shortest, longest := row.alphabet.class(), row.min, row.max
	if distinct {
		shortest, longest = min(shortest, 20), maxToken
		if row.alphabet <= capitals {
			class = isAlnum
		}
	} else if row.min >= 30 && row.alphabet != hexadecimal && (len(row.prefix) > 3 || !isLower(last)) {
		shortest, longest = row.min-row.min/8, row.max+row.max/4
	}
	// A word after a short prefix is a name. Few tokens start so, and the rule for a word that is typed must decide early.
	if len(row.prefix) < 6 && isLower(row.prefix[0]) && !distinct && row.prefix != "sk-" && s.skipsKnownWord(i) {
		return false
	}
	end := s.colouredRun(i, class, longest+1)
	if end-i < shortest {
		return false
	}
	cut := s.has(end, "...") || s.has(end, "**") || s.has(end, "…")
	end = i + len(bytes.TrimRight(s.b[i:end], "."))
	body := s.plain(i, end)
	if len(body) < shortest || len(body) > longest || isAlnum(s.at(end)) || cut && len(body) < row.min {
		return false
	}
	if !(row.checksum != unchecked && row.checksum.holds(s.b[start:end], len(row.prefix))) && !s.isTokenBody(row, start, end, body, distinct) {
		return false
	}
	if distinct && row.alphabet == base62 && len(body) < row.min {
		end = s.colouredRun(end, isURLSafe, maxToken)
	}
	s.report(start, end, row.label)
	if row.label == "AWS_ACCESS_KEY_ID" {
		s.awsSecret(end)
	}
	return true
}

func (s *Scanner) isTokenBody(row *formatRow, start, end int, body []byte, distinct bool) bool {
	if isFiller(body) || isPlaceholder(body) || containsFold(body[max(0, len(body)-24):], "xxxxxxxx") {
		return false
	}
	t := textureOf(body)
	if distinct {
		return t.odd > t.wordy || len(body) >= row.min && t.odd*3 > t.wordy
	}
	if row.alphabet == capitals {
		return t.odd > t.wordy || some(body, isDigit)
	}
	// A short prefix turns up by chance inside base64.
	inside := among(s.at(start-1), "+/_-") && start-s.runBack(start, isAnyBase64, 24) == 24 && LooksRandom(s.before(start, 24)) || s.at(end) == '+'
	if row.prefix == "re_" && !some(body, is('_')) || row.prefix == "pat" && body[14] != '.' || starts(body, "AAAA") && contains(body[4:], "AAAA") {
		return false
	}
	return !inside && t.odd > t.wordy && (some(body, isDigit) || len(body) >= 30 && t.odd > 2*t.wordy)
}

// awsSecret handles the secret access key that follows its ID without a name, as in a CSV file or a call.
func (s *Scanner) awsSecret(i int) {
	s.consider(nowhere)
	i = s.run(i, oneOf(" \t\r\n,:;|\"'"), 12)
	if s.consider(i); s.skipsKnownWord(i) {
		return
	}
	end := s.run(i, func(c byte) bool { return isBase64(c) && c != '=' }, 41)
	if value := s.b[i:end]; len(value) == 40 && some(value, isUpper) && some(value, isLower) && LooksRandom(value) && !isPlaceholder(value) {
		s.report(i, end, "AWS_SECRET_ACCESS_KEY")
	}
}
