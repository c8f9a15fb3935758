package ports

import (
	"net"
	"os"
	"slices"
	"testing"
)

func listen(t *testing.T, host string) (net.Listener, int) {
	t.Helper()
	l, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		t.Skipf("cannot listen on %s: %v", host, err)
	}
	t.Cleanup(func() { l.Close() })
	return l, l.Addr().(*net.TCPAddr).Port
}

func TestSeesBothFamiliesAndTheirHolder(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			l, port := listen(t, host)
			use, err := Check(t.Context(), port)
			if err != nil || !use.Taken || !slices.Contains(use.Addresses, host) || use.PID != os.Getpid() {
				t.Errorf("Check = %+v, %v", use, err)
			}
			me := []int{os.Getpid()}
			held, err := ByProcess(t.Context(), me)
			if err != nil || !slices.Equal(Merge(held, me), []int{port}) || !Listening(t.Context(), port) {
				t.Errorf("ByProcess = %v, %v; want port %d", held, err, port)
			}
			l.Close()
			if use, _ := Check(t.Context(), port); use.PID == os.Getpid() {
				t.Errorf("after closing, Check = %+v", use)
			}
		})
	}
}

func BenchmarkListening(b *testing.B) {
	for b.Loop() {
		Listening(b.Context(), 1)
	}
}
