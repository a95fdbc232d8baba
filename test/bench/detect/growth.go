package main

import (
	"bytes"
	"fmt"
	"time"

	"pentect/broker/detect"
	"pentect/test/bench/measure"
	"pentect/test/corpus"
)

// nearMisses are texts that keep a rule reading: an opening, and then a unit over and over on one line.
var nearMisses = [][2]string{
	{"", "password="}, {"", "token: $"}, {"", `secret="`}, {"", "key"}, {"", "ghp_"}, {"", "sk-"}, {"", "eyJ"}, {"", "ab_cdef"}, {"", "://a:"},
	{"", "the password is not "}, {"", "{begin}{private}"}, {"", " mysql -p"}, {"", "Cookie: a=b;"}, {"", "<password>"}, {"", `name="token",`},
	{"", "Bearer "}, {"", "key=/a/"}, {"", "token(x"}, {"", `\`}, {"", "\x1b[0mpass"}, {"", "MIIE"}, {"", "-----"}, {"", "password,"},
	{"", `"a" == password `}, {"", `login("a",`}, {"", "a{an3}token:(x)"}, {"", "secret={0x"}, {"", "=QUJDQUJDQUJDQUJDQUJDQUJD"}, {"", "%2BYXBpQUJDQUJDQUJDQUJDQUJD"},
	{"", "net user a "}, {"", "tacacs key "}, {"", "<<< "}, {"", "a  token  "}, {"", "password\n"}, {"", `"Aa1!`},
	{"", "| ghp_{an12} |\n"}, {"", `<input type="password" `}, {"=", "QUJD"}, {"", "sk-%2D"},
	{`password="`, "{an60} "}, {"token=", "{an64}"}, {"{begin}{private}", `\n{std64}`}, {"", "{std64}"},
}

// growth compares the time for a text with that for an eighth of it, which is 8 when time is linear.
func (b bench) growth() error {
	for _, run := range []struct{ size, write int }{{2 * mb, writeSize}, {mb / 10, 1}} {
		var worst float64
		var slowest time.Duration
		var worstUnit, slowestUnit string
		held := 0
		for _, miss := range nearMisses {
			unit := []byte(corpus.Expand(miss[1], 1))
			text := append([]byte(corpus.Expand(miss[0], 1)), bytes.Repeat(unit, run.size/len(unit))...)
			times, err := measure.Medians(1, b.scanning(text[:len(text)/8], run.write), func() error {
				_, most := b.stream(text, run.write)
				held = max(held, most)
				return nil
			})
			if err != nil {
				return err
			}
			// Times of a few milliseconds are mostly noise.
			if ratio := times[1].Seconds() / max(times[0], 20*time.Millisecond).Seconds(); ratio > worst {
				worst, worstUnit = ratio, miss[1]
			}
			if times[1] > slowest {
				slowest, slowestUnit = times[1], miss[1]
			}
		}
		b.AtMost(fmt.Sprintf("time for 8 times the near misses, in writes of %d", run.write), worst, 16,
			fmt.Sprintf("%q; the slowest, %q, runs at %.2f MB/s", worstUnit, slowestUnit, float64(run.size)/mb/slowest.Seconds()))
		b.AtMost("most held back, in longest findings", float64(held)/detect.MaxFinding, 2, fmt.Sprintf("%d bytes", held))
	}
	return nil
}
