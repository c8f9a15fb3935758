_dr_path=${PATH-}
if [[ -n ${_dr_zdotdir-} ]]; then ZDOTDIR=$_dr_zdotdir; else unset ZDOTDIR; fi
unset _dr_zdotdir
if [[ -n "@RC@" && -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
	source "${ZDOTDIR:-$HOME}/.zshenv"
fi
_dr_zdotdir=${ZDOTDIR-}
ZDOTDIR=@DIR@
