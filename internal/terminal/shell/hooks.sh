# Deskrig types only `\eval "$_dr"`. "&& :" carries a status past `set -e`, and
# `command` keeps a syntax error from skipping the rest. Descriptor 9 lets a hook
# see where stderr leads. Backslashes keep the person's aliases out.
\set +e
_dr_dir=@DIR@
_dr='{ _dr_begin && \:; } 9>&2 2>/dev/null; \command . "$_dr_dir/command"; { _dr_end && \:; } 9>&2 2>/dev/null'

_dr_begin() {
	\set -- $?
	_dr_flush
	\command printf '\033]133;R;@NONCE@\007' >/dev/tty
	\return "$1"
}

_dr_end() {
	\set +e -- $?
	_dr_flush
	\[ -s "$_dr_dir/defines" ] && _dr_report
	\command printf '\033]133;D;@NONCE@;%s;%s\007' "$1" "$PWD" >/dev/tty
	_dr_install
	\return "$1"
}

# After output is redirected to a program, a mark could overtake it, so Deskrig is
# asked to answer once it has arrived.
_dr_flush() {
	\[ -t 1 ] && \[ -t 9 ] && \return
	{
		\command printf '\033]133;F;@NONCE@\007' >/dev/tty
		\command read -r _dr_answer
	} <>"$_dr_dir/flushed"
}

# Deskrig masks the secrets among the variables. Only `export -p` lists them.
_dr_report() {
	\alias >|"$_dr_dir/definitions"
	(
		\alias export=_dr_variable
		\eval "$(\export -p)"
	) >/dev/tty 2>/dev/null
}

_dr_variable() {
	\set -f -- "$1"
	IFS=$_dr_line_ends
	\set -- $1
	_dr_value=$1
	\shift
	for _dr_word; do _dr_value=$_dr_value'\n'$_dr_word; done
	\command printf '\033]133;V;@NONCE@;%s\007' "$_dr_value"
}
_dr_line_ends=$(\command printf '\n\r\007\033')

# There is no prompt hook, so the prompt itself ends a typed or interrupted command.
_dr_start=$(\command printf '\033]133;P;@NONCE@;$?;\007')
_dr_stop=$(\command printf '\033]133;B;@NONCE@\007')
_dr_install() {
	case ${PS1-} in
	"$_dr_start"*"$_dr_stop") ;;
	*"$_dr_start"*"$_dr_stop"*)
		\set -- "${PS1#*"$_dr_start"}"
		PS1=$_dr_start${PS1%%"$_dr_start"*}${1%%"$_dr_stop"*}${1#*"$_dr_stop"}$_dr_stop
		;;
	*) PS1=$_dr_start${PS1-}$_dr_stop ;;
	esac
}

# A nested shell must not inherit the marks.
_dr_prompt=${PS1-'$ '}
\unset PS1 TMOUT
PS1=$_dr_prompt
\export HISTFILE="$_dr_dir/history"
_dr_report
_dr_install

@PAGERS@
