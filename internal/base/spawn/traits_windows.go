package spawn

import "os"

func readTraits() traits { return traits{} }

// Own returns this process's environment.
func Own() Env { return os.Environ() }

// AsCaller changes nothing: there is no umask, and a priority is not passed on.
func (e Env) AsCaller(path string, words []string) (string, []string, Env) {
	return path, words, e.Variables()
}
