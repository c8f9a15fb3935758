package shell

// system is what the scripts need to know of the machine. They do not ask the
// environment, since clients strip variables such as OS.
type system struct {
	windows bool
	build   uint32

	// loginTerminals says that every terminal starts a login shell, so that people
	// keep in their profile what they would elsewhere keep in an rc file.
	loginTerminals bool
}

// paintsLate reports whether the console passes a mark on before the text that
// precedes it. conhost has painted first since June 2022 (microsoft/terminal#13163),
// which is after Windows 11 22H2 and 23H2 (builds 22621 and 22631) were branched.
func (s system) paintsLate() bool {
	const windows11of24H2 = 26100
	return s.windows && s.build < windows11of24H2
}
