package keys

// The codes are those of X11's keysymdef.h, Linux's input-event-codes.h,
// Carbon's Events.h and Windows' WinUser.h.
var named = [...]struct {
	names               string
	sym                 uint32
	evdev, mac, windows uint16
}{
	{"ctrl control ctl", 0xffe3, 29, 0x3b, 0xa2},
	{"shift", 0xffe1, 42, 0x38, 0xa0},
	{"alt option opt", 0xffe9, 56, 0x3a, 0xa4},
	{"super cmd command win windows meta", 0xffeb, 125, 0x37, 0x5b},
	{"enter return kpenter", 0xff0d, 28, 0x24, 0x0d},
	{"tab", 0xff09, 15, 0x30, 0x09},
	{"space spacebar", 0x20, 57, 0x31, 0x20},
	{"escape esc", 0xff1b, 1, 0x35, 0x1b},
	{"backspace", 0xff08, 14, 0x33, 0x08},
	{"delete del", 0xffff, 111, 0x75, 0x2e},
	{"insert ins", 0xff63, 110, None, 0x2d},
	{"home", 0xff50, 102, 0x73, 0x24},
	{"end", 0xff57, 107, 0x77, 0x23},
	{"pageup pgup prior", 0xff55, 104, 0x74, 0x21},
	{"pagedown pgdn next", 0xff56, 109, 0x79, 0x22},
	{"left arrowleft leftarrow", 0xff51, 105, 0x7b, 0x25},
	{"up arrowup uparrow", 0xff52, 103, 0x7e, 0x26},
	{"right arrowright rightarrow", 0xff53, 106, 0x7c, 0x27},
	{"down arrowdown downarrow", 0xff54, 108, 0x7d, 0x28},
	{"capslock", 0xffe5, 58, 0x39, 0x14},
	{"numlock", 0xff7f, 69, None, 0x90},
	{"scrolllock", 0xff14, 70, None, 0x91},
	{"printscreen print prtsc", 0xff61, 99, None, 0x2c},
	{"pause break", 0xff13, 119, None, 0x13},
	{"menu contextmenu apps", 0xff67, 127, 0x6e, 0x5d},
	{"mute volumemute", 0x1008ff12, 113, 0x4a, 0xad},
	{"volumedown", 0x1008ff11, 114, 0x49, 0xae},
	{"volumeup", 0x1008ff13, 115, 0x48, 0xaf},
}

var functionKeys = [...]struct{ evdev, mac uint16 }{
	{59, 0x7a}, {60, 0x78}, {61, 0x63}, {62, 0x76}, {63, 0x60}, {64, 0x61}, {65, 0x62}, {66, 0x64}, {67, 0x65}, {68, 0x6d},
	{87, 0x67}, {88, 0x6f}, {183, 0x69}, {184, 0x6b}, {185, 0x71}, {186, 0x6a}, {187, 0x40}, {188, 0x4f}, {189, 0x50}, {190, 0x5a},
}

const punctuation = "+-=,./\\;'`[]"

var punctuationNames = [...]string{"plus", "minus", "equal", "comma", "period", "slash", "backslash", "semicolon", "apostrophe", "grave",
	"bracketleft", "bracketright"}

// The character keys of a US keyboard, a row to each piece.
const (
	unshifted = "`1234567890-=" + `qwertyuiop[]\` + "asdfghjkl;'" + "zxcvbnm,./" + " "
	shifted   = "~!@#$%^&*()_+" + "QWERTYUIOP{}|" + `ASDFGHJKL:"` + "ZXCVBNM<>?" + " "

	evdevPlaces = "\x29\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d" +
		"\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x2b" +
		"\x1e\x1f\x20\x21\x22\x23\x24\x25\x26\x27\x28" +
		"\x2c\x2d\x2e\x2f\x30\x31\x32\x33\x34\x35" + "\x39"
	macPlaces = "\x32\x12\x13\x14\x15\x17\x16\x1a\x1c\x19\x1d\x1b\x18" +
		"\x0c\x0d\x0e\x0f\x11\x10\x20\x22\x1f\x23\x21\x1e\x2a" +
		"\x00\x01\x02\x03\x05\x04\x26\x28\x25\x29\x27" +
		"\x06\x07\x08\x09\x0b\x2d\x2e\x2b\x2f\x2c" + "\x31"
	windowsPlaces = "\xc01234567890\xbd\xbb" + "QWERTYUIOP\xdb\xdd\xdc" + "ASDFGHJKL\xba\xde" + "ZXCVBNM\xbc\xbe\xbf" + " "
)
