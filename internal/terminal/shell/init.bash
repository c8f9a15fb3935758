_dr_path=${PATH-}
if [ -z "@RC@" ]; then
	_dr_no_rc=1
elif [ -r ~/.bash_profile ] && { [ -n "@PROFILE@" ] || [ ! -r ~/.bashrc ]; }; then
	. ~/.bash_profile
	[[ ! -r ~/.bashrc || $(<~/.bash_profile) == *.bashrc* ]] || . ~/.bashrc
elif [ -r ~/.bashrc ]; then
	. ~/.bashrc
else
	_dr_no_rc=1
fi
@INCLUDE path.sh@
\builtin . @DIR@/hooks.bash
