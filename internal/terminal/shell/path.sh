# The rc files have put the person's folders first once more. What the caller had
# before those, such as a venv, goes back in front.
_dr_own=${_dr_path%%":${PATH%%:*}:"*}
case :$_dr_own: in
*:/usr/bin:* | *:/bin:* | ":${PATH%%:*}:"*) ;;
*) case :$PATH: in *":$_dr_own:"*) PATH=$_dr_own:$PATH ;; esac ;;
esac
