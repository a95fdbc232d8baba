package mask

import (
	"regexp"
	"strings"
	"sync"

	"pentect/broker/detect"
)

// publicStarts match the tokens whose start, the one group, is also in IDs and in other tokens of their issuer or account.
var publicStarts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:Bearer )?(?:` + strings.Join([]string{
		`(eyJ[\w-]+\.[\w-]+\.)[\w-]{16,}`,         // a JWT's header and claims
		`(sk\.eyJ[\w-]+\.)[\w-]{16,}`,             // Mapbox's, likewise
		`([sr]k_(?:live|test)_51\w{15})\w{60,}`,   // Stripe's account, as in acct_1… and pk_live_51…
		`(xox[bp]-(?:\d+-){2,3})[a-zA-Z0-9]{24,}`, // Slack's workspace and user
		`(SG\.[\w-]{22}\.)[\w-]{43}`,              // SendGrid's ID of the key
		`(pat[a-zA-Z0-9]{14}\.)[a-f0-9]{64}`,      // Airtable's ID of the token
	}, "|") + `)$`)
})

// publicStart returns how many of a token's first bytes are no secret by themselves, apart from its vendorPrefix.
func publicStart(text []byte) (size int) {
	const maxToken = 16 << 10
	if len(text) > maxToken {
		return 0
	}
	// Each group has two offsets, after those of the whole match.
	for i, offset := range publicStarts().FindSubmatchIndex(text) {
		if i >= 2 {
			size = max(size, offset)
		}
	}
	return size
}

var vendorFormats = sync.OnceValue(detect.Formats)

// vendorPrefix returns the length of the start that text shares with all tokens of its kind.
func vendorPrefix(text []byte) (size int) {
	formats := vendorFormats()
	for i := range formats {
		prefix := formats[i].Prefix
		if size < len(prefix) && len(prefix) < len(text) && string(text[:len(prefix)]) == prefix {
			size = len(prefix)
		}
	}
	return size
}
