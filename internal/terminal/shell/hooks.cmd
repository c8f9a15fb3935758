@rem Batch files are read in the console's code page, and these are UTF-8.
@chcp 65001 >nul
@set "_dr=@DIR@\run.cmd"
@if not defined PROMPT set "PROMPT=$P$G"
@set "PROMPT=$E]133;P;@NONCE@;?;$P$E\%PROMPT%$E]133;B;@NONCE@$E\"
