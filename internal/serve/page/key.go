package page

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
)

// Once the daemon has gone, any user of the machine can take its port, and so
// become the origin that may read a browser's storage. A browser therefore
// stores only a ticket, which dies with this daemon. The key that outlasts it
// stays in an open page's memory, from which the page makes the next daemon's
// ticket once that daemon has proved that it knows the key's hash.
// web/src/daemon/pairing.ts is the other half.

// key is a paired browser's secret.
type key [sha256.Size]byte

func newKey() (k key) {
	rand.Read(k[:])
	return k
}

func (k key) String() string { return hex.EncodeToString(k[:]) }

func (k key) hash() string { return digest(string(k[:])) }

// masked turns a key into its ticket for one run of the daemon, and back.
func (k key) masked(hash, run string) key {
	subtle.XORBytes(k[:], k[:], sign(hash, "ticket "+run))
	return k
}

func parseTicket(text string) (key, bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(key{}) {
		return key{}, false
	}
	return key(raw), true
}

// proof names the host, so that whoever has the page's port cannot pass on the
// answer of a daemon at another.
func proof(hash, host, run, nonce string) string {
	return hex.EncodeToString(sign(hash, "proof "+host+" "+run+" "+nonce))
}

func sign(hash, text string) []byte {
	mac := hmac.New(sha256.New, []byte(hash))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
