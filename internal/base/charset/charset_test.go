package charset

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestFilesReadAsTheyWereSaved(t *testing.T) {
	for _, c := range []struct{ name, text string }{
		{"utf-8", "café\n"},
		{"utf-8", "\uFEFFKEY=值\r\n"},
		{"utf-16le", "\uFEFFred 🙂\r\n"},
		{"utf-16be", "\uFEFFred\n"},
		{"utf-16le", strings.Repeat("no byte order mark\n", 3)},
		{"utf-32le", "\uFEFFred\n"},
		{"gbk", "这是一个中文文本文件，用来测试编码。\n"},
		{"gbk", strings.Repeat("int x;\n", 5000) + "// 打开文件并读取内容\n"},
		{"gbk", "你好\n"},
		{"gbk", "好"},
		{"gbk", "name=中文\n"},
		{"gbk", "name=张鑫\r\n"},
		{"gbk", "丹麦语，韩语\n"},
		{"big5", "這是一個中文的文字檔案，用來測試。\n"},
		{"shift_jis", "名前,住所\n山田太郎,東京都\n"},
		{"shift_jis", "これは日本語のファイルです。\n"},
		{"euc-kr", "이것은 한국어 파일입니다.\n"},
		{"windows-1252", "café au lait\nnaïve résumé\n"},
		{"windows-1252", "café"},
		{"windows-1252", "déjà vu\n"},
		{"windows-1252", "mais informação\n"},
	} {
		saved, _ := Lookup(c.name)
		data, err := saved.Encode(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if name, text := Detect(data).Name(), Text(data); name != c.name || text != strings.TrimPrefix(c.text, byteOrderMark) {
			t.Errorf("%s was read as %s: %.60q", c.name, name, text)
		}
	}
}

func TestAnEncodingOfOneByteACharacterIsAlwaysAGuess(t *testing.T) {
	for name, line := range map[string]string{
		"windows-1254": "Yarın sabah İstanbul'da buluşacağız.\n",
		"windows-1250": "Az őszi erdő gyönyörű és hűvös.\n",
		"iso-8859-2":   "Proszę zapisać plik przed wyjściem.\n",
		"windows-1257": "Prašome įrašyti failą.\n",
		"windows-1251": "Сохраните файл перед выходом из программы.\n",
		"windows-1253": "Αποθηκεύστε το αρχείο πριν από την έξοδο.\n",
		"windows-1252": "Le fichier a été créé.\n",
	} {
		saved, _ := Lookup(name)
		for _, times := range []int{1, 500} {
			data, _ := saved.Encode(strings.Repeat(line, times))
			if found := Detect(data); !found.Uncertain {
				t.Errorf("%d lines in %s are surely %s", times, name, found.Name())
			}
		}
	}
}

func TestAGuessTakesOnlyTheCharactersThatItHasSeen(t *testing.T) {
	guess := Detect([]byte("un caf\xe9 au lait\n"))
	if data, err := guess.Encode("thé"); err != nil || string(data) != "th\xe9" {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := guess.Encode("õ"); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("a byte that is ő in Hungarian gave %v", err)
	}
}

func TestAMarkOrAChineseSentenceIsNoGuess(t *testing.T) {
	for name, text := range map[string]string{"utf-16le": "\uFEFF中文", "gbk": "这是一个中文文本文件，用来测试编码。\n"} {
		saved, _ := Lookup(name)
		data, _ := saved.Encode(text)
		if Detect(data).Uncertain {
			t.Errorf("%q in %s is uncertain", text, name)
		}
	}
}

func TestASampleMayEndInsideACharacter(t *testing.T) {
	data := []byte(strings.Repeat("🙂", sampleSize))
	for cut := range 4 {
		if !validUTF8(data[:len(data)-cut]) {
			t.Errorf("not UTF-8 without its last %d bytes", cut)
		}
	}
}

func TestWhatAnEncodingCannotHoldIsNamed(t *testing.T) {
	gbk, _ := Lookup("GBK")
	if _, err := gbk.Encode("好🙂"); !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), "U+1F642") {
		t.Errorf("got %v", err)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("\xc4\xe3\xba\xc3 \x82\xb1\x00\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		Wide(data)
		if c := Detect(data); !c.IsUTF8() && !utf8.ValidString(Text(data)) {
			t.Errorf("%s gave text that is not UTF-8", c.Name())
		}
	})
}

func TestAStrayNULIsNotABinary(t *testing.T) {
	for data, want := range map[string]bool{
		"the na\xefve r\xe9sum\xe9 of Jos\xe9\x00\nand a last line\n": true,
		"abc\x00def": false,
		strings.Repeat("\x00\x02", 3) + strings.Repeat("\x00\x01\x03", 9) + strings.Repeat("\xa2\x8a(", 3000): false,
	} {
		if _, isText := Wide([]byte(data)); isText != want {
			t.Errorf("%.40q is text: %v", data, isText)
		}
	}
}

func TestAStrayByteLeavesUTF8AsItIs(t *testing.T) {
	for _, text := range []string{"启动服务\xe5\xa4…\n连接数据库失败\n", strings.Repeat("héllo wörld\n", 3) + "caf\xe9\n"} {
		if c := Detect([]byte(text)); !c.IsUTF8() {
			t.Errorf("%q was read as %s", text, c.Name())
		}
	}
}

func TestShortTextIsReadRightOrCalledUncertain(t *testing.T) {
	for name, words := range map[string]string{
		"gbk":       "测试 好 错误 配置项 删除文件 丹麦语 俄罗斯 启动服务器 name=张三 韩语 埃及",
		"shift_jis": "表 猫 設定 確認済 英語 韓国語 エラー こんにちは id=山田",
		"big5":      "測試 中文 錯誤 設定檔 日本 英文",
		"euc-kr":    "한 오류 설정 파일 영어 대한민국",
		"koi8-r":    "да нет файл ошибка",
	} {
		saved, _ := Lookup(name)
		for word := range strings.FieldsSeq(words) {
			data, _ := saved.Encode(word + "\n")
			c := Detect(data)
			misread := Text(data) != word+"\n"
			if _, err := c.Encode(word); !utf8.Valid(data) && misread && (!c.Uncertain || err == nil) {
				t.Errorf("%s in %s was read as %+v: %q; writing gave %v", word, name, c.Name(), Text(data), err)
			}
		}
	}
}
