"""The closed word classes of the languages that `GenericLanguage` supports."""

from typing import NamedTuple

from ilk.languages.base import (
    ADDITIVE_ADVERB,
    AND_OTHER,
    ARTICLE,
    BEFORE_NOUN,
    BEFORE_VERB,
    COORDINATOR,
    COPULA,
    SUCH_AS,
    TokenFlag,
)

# Punctuation and legal forms, which apply in addition to every grammar.
SHARED_WORD_CLASSES = {
    TokenFlag.COMMA: ", ; ، ؛",
    TokenFlag.SLASH: "/",
    TokenFlag.CONJUNCTION | TokenFlag.LINK: "&",
    TokenFlag.CLAUSE_OPENER: "\" “ „ « » ‘ ‚ ' : ( [ - – — • . ! ? ¿ ¡ )",
    TokenFlag.LIST_FILLER | TokenFlag.QUOTE: '" “ ” „ « »',
    TokenFlag.LIST_FILLER: "'",
    TokenFlag.OPEN_BRACKET: "( [",
    TokenFlag.CLOSE_BRACKET: ") ]",
    TokenFlag.FULL_STOP: ". ! ? । ؟ ۔",
    TokenFlag.LEGAL_FORM: "Inc Ltd GmbH AG KG SE S.A. S.L. SA SpA N.V. B.V.",
}


class Grammar(NamedTuple):
    """The word lists of one language. Each string holds space-separated entries."""

    word_classes: dict[TokenFlag, str]
    abbreviations: str = ""  # a period after one of these does not end a sentence
    generic_nouns: str = ""  # nouns that are too general to label a class
    inflection_suffixes: str = ""  # "ces:z" means that a word in -ces may be a form of one in -z
    ambiguous_names: str = ""  # function words that begin a name when capitalized inside a sentence


_GERMAN = Grammar(
    {
        ARTICLE: "der die das den dem des ein eine einen einem einer eines",
        BEFORE_NOUN: """in im ins an am auf aus bei beim mit nach von vom zu zum zur für gegen ohne um durch
            über unter vor hinter neben zwischen seit während wegen trotz bis ab mein meine meinen meinem
            meiner dein deine sein seine seinen seinem seiner ihre ihren ihrem ihrer unser unsere unseren
            dieser diese dieses diesen diesem jeder jede jedes jeden kein keine keinen einige viele alle""",
        BEFORE_VERB: """ich du er sie es wir ihr man nicht nie kann können konnte muss müssen soll sollen will
            wollen darf möchte wird werden wurde wurden würde""",
        COPULA: "ist sind war waren",
        COORDINATOR: "und oder sowie bzw. noch",
        SUCH_AS: "wie etwa z.B. beispielsweise darunter insbesondere",
        AND_OTHER: "andere anderen anderer weitere weiteren",
        ADDITIVE_ADVERB: "auch sogar",
        TokenFlag.FUNCTION: """bin bist habe hast hat haben hatte hatten gewesen worden mich mir dich dir ihn
            ihm uns euch ihnen sich wer was wo wann warum welche welcher dass daß weil wenn ob als aber
            sondern denn doch also so da dann dort hier jetzt schon nur sehr mehr immer oft wieder ganz etwas
            nichts alles ja nein dabei damit dazu danach deshalb jedoch usw. zwei drei vier fünf""",
        TokenFlag.PARTICLE: "van de",
        TokenFlag.LINK: "von für am der",
        # Every noun is capitalized, so a descriptive noun before a name would otherwise join the name.
        TokenFlag.HONORIFIC: """Herr Herrn Frau Dr. Prof. Präsident Kanzler Kanzlerin Minister Firma Marke
            Hersteller Stadt Unternehmen Konzern Verein""",
        TokenFlag.CALENDAR: """Januar Februar März April Mai Juni Juli August September Oktober November
            Dezember Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag""",
        TokenFlag.QUALIFIER: "Nord Süd Ost West Neu Alt Bad",
    },
    abbreviations="Dr Prof St Nr Abs Mio Mrd bzw ca usw vgl ggf evtl inkl sog z.B d.h u.a",
    generic_nouns="Ding Dinge Art Arten Teil Name Beispiel",
    inflection_suffixes="en: n: e: s: er:",
)
_SPANISH = Grammar(
    {
        ARTICLE: "el la los las un una unos unas",
        BEFORE_NOUN: """de del a al en con sin por para sobre entre hacia hasta desde contra según durante
            tras bajo ante mi mis tu tus su sus nuestro nuestra este esta estos estas ese esa esos esas cada
            algunos algunas muchos muchas varios varias todos todas""",
        BEFORE_VERB: """yo tú él ella nosotros ellos ellas usted se me te le les nos lo no nunca puede pueden
            debe he ha han hemos había""",
        COPULA: "es son era eran fue fueron",
        COORDINATOR: "y e o u ni",
        SUCH_AS: "como incluyendo incluidos incluidas especialmente",
        AND_OTHER: "otros otras demás",
        ADDITIVE_ADVERB: "también incluso",
        TokenFlag.FUNCTION: """que qué quien quién cual cuál cuando cuándo donde dónde cómo porque pero sino
            aunque si sí pues ya muy más menos tan solo sólo siempre aquí allí ahora antes después además así
            esto eso algo nada todo otro otra ser sido estar está están estaba hay tiene tienen etc. dos tres
            cuatro cinco""",
        TokenFlag.LINK: "de del la los las",
        TokenFlag.HONORIFIC: "Sr. Sra. Srta. Dr. Dra. Don Doña Presidente",
        TokenFlag.CALENDAR: """enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre
            diciembre""",
        TokenFlag.QUALIFIER: "Norte Sur Nueva Nuevo Baja Alta Gran",
    },
    abbreviations="Sr Sra Srta Dr Dra Ud Uds Av núm pág etc ej EE",
    generic_nouns="cosa cosas tipo tipos clase parte nombre ejemplo",
    inflection_suffixes="s: es: ces:z ones:ón",
    ambiguous_names="El La Los Las",
)
_RUSSIAN = Grammar(
    {
        BEFORE_NOUN: """в во на с со к ко у о об от до из за по под над при про для без через между перед
            после около среди мой моя моё мои наш наша наши свой своя свои этот эта эти этого этой этом каждый
            многие некоторые все""",
        BEFORE_VERB: "я ты он она оно мы вы они не может могут можно нужно надо будет будут",
        COPULA: "это был была было были является являются",
        COORDINATOR: "и или либо ни",
        SUCH_AS: "как например включая особенно",
        AND_OTHER: "другие других другими прочие прочих",
        ADDITIVE_ADVERB: "а также даже тоже",
        TokenFlag.FUNCTION: """меня мне тебя тебе его ему ним него её ее ей ней нас нам вас вам их им них себя
            кто что чем где когда куда почему который которая которое которые которых но да нет если чтобы
            потому хотя ли же бы вот там тут здесь так уже ещё еще очень только более менее всегда сейчас
            потом затем однако то всё такие таких такими такой быть есть т.д. т.е. два две три четыре пять""",
        TokenFlag.PARTICLE: "де ван фон аль",
        TokenFlag.HONORIFIC: "Президент Господин Госпожа Компания",
        TokenFlag.CALENDAR: """января февраля марта апреля мая июня июля августа сентября октября ноября
            декабря""",
        TokenFlag.QUALIFIER: "Северная Южная Западная Восточная Новая Новый Нижний Верхний Великий",
    },
    abbreviations="гг ул им см стр тыс млн млрд руб проф др т.е т.д т.п",
    generic_nouns="вещь вид тип часть пример название",
    inflection_suffixes="а: у: е: ы: и: ом: ов: ам: ах: ами: у:а е:а ы:а и:а ой:а и:я ю:я ей:я и:ь ю:ь я:ь",
)
_FRENCH = Grammar(
    {
        ARTICLE: "le la les l' un une des du",
        BEFORE_NOUN: """de d' à au aux en dans sur sous par pour avec sans chez entre vers contre depuis
            pendant mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs ce cet cette ces chaque
            plusieurs certains tous toutes""",
        BEFORE_VERB: """je j' tu il elle on nous vous ils elles se s' me m' te t' ne n' pas qui peut peuvent
            doit a ont ai avons avait""",
        COPULA: "est sont était étaient",
        COORDINATOR: "et ou ni",
        SUCH_AS: "comme notamment dont",
        AND_OTHER: "autres",
        ADDITIVE_ADVERB: "aussi même",
        TokenFlag.FUNCTION: """que qu' c' quoi où quand comment pourquoi mais donc car si y lui eux cela ça
            très plus moins bien déjà encore toujours ici là alors ainsi avant après tout rien être été avoir
            tels telles jusqu' lorsqu' etc. deux trois quatre cinq""",
        TokenFlag.LINK: "de d' du des la le",
        TokenFlag.HONORIFIC: "M. Mme Dr Monsieur Madame",
    },
    abbreviations="MM Dr St etc cf ex",
    generic_nouns="chose choses type types sorte partie nom exemple",
    inflection_suffixes="s: x: aux:al",
    ambiguous_names="Le La Les L'",
)
_ITALIAN = Grammar(
    {
        ARTICLE: "il lo la l' i gli le un uno una un'",
        BEFORE_NOUN: """di d' a da in con su per tra fra del dello della dell' dei degli delle al alla all' ai
            alle dal dalla dall' nel nella nell' nei nelle sul sulla sull' senza mio mia suo sua suoi loro
            questo questa questi queste quel quella ogni molti molte alcuni tutti""",
        BEFORE_VERB: "io tu lui lei noi voi si mi ti ci c' ne non può possono deve ho ha hanno abbiamo aveva",
        COPULA: "è sono era erano fu",
        COORDINATOR: "e ed o oppure né",
        SUCH_AS: "come quali inclusi",
        AND_OTHER: "altri altre",
        ADDITIVE_ADVERB: "anche",
        TokenFlag.FUNCTION: """che chi cui dove quando perché ma però se più meno molto già ancora sempre qui
            poi prima dopo così solo tutto essere avere ecc. due tre quattro cinque""",
        TokenFlag.LINK: "di d' del della da",
        TokenFlag.HONORIFIC: "Sig. Dott. Prof.",
    },
    abbreviations="Sig Dott Prof ecc es",
    generic_nouns="cosa cose tipo tipi parte nome esempio",
    inflection_suffixes="i:o i:e e:a",
    ambiguous_names="Il La L'",
)
_PORTUGUESE = Grammar(
    {
        ARTICLE: "o a os as um uma uns umas",
        BEFORE_NOUN: """de do da dos das em no na nos nas ao à aos às por pelo pela para com sem sobre entre
            até desde contra num numa meu minha seu sua seus suas nosso este esta estes esse essa cada muitos
            muitas alguns todos""",
        BEFORE_VERB: "eu tu ele ela nós eles elas você se me lhe não nunca pode podem deve",
        COPULA: "é são era eram foi foram",
        COORDINATOR: "e ou nem",
        SUCH_AS: "como incluindo",
        AND_OTHER: "outros outras",
        ADDITIVE_ADVERB: "também",
        TokenFlag.FUNCTION: """que quem qual quando onde porque mas já muito mais menos só sempre aqui agora
            antes depois assim isso isto tudo nada ser estar está estão há tem têm etc. dois duas três quatro
            cinco""",
        TokenFlag.LINK: "de do da dos das",
        TokenFlag.HONORIFIC: "Sr. Sra. Dr. Dra.",
    },
    abbreviations="Sr Sra Dr Dra Av etc ex",
    generic_nouns="coisa coisas tipo tipos parte nome exemplo",
    inflection_suffixes="s: es: ões:ão ais:al",
)
_DUTCH = Grammar(
    {
        ARTICLE: "de het een",
        BEFORE_NOUN: """van in op aan bij met naar voor door over onder uit tot tegen tussen zonder om na mijn
            jouw haar ons onze hun deze dit die elke geen veel alle sommige""",
        BEFORE_VERB: """ik je jij hij zij ze we wij u men te niet nooit kan kunnen moet moeten wil zal zou
            wordt worden werd""",
        COPULA: "is zijn was waren",
        COORDINATOR: "en of noch",
        SUCH_AS: "zoals waaronder bijvoorbeeld",
        AND_OTHER: "andere",
        ADDITIVE_ADVERB: "ook zelfs",
        TokenFlag.FUNCTION: """dat wat wie waar wanneer waarom hoe maar want omdat als dan toen er hier daar
            nu nog al wel zo heel meer altijd me mij hem hen zich ben heb heeft hebben had iets niets alles
            twee drie vier vijf""",
        TokenFlag.LINK: "van de der den",
        TokenFlag.HONORIFIC: "Dr. Prof.",
    },
    abbreviations="Dr Prof dhr mevr bijv enz o.a",
    generic_nouns="ding dingen soort soorten deel naam voorbeeld",
    inflection_suffixes="s: en: 's:",
    ambiguous_names="De Van",
)
GRAMMARS = {
    "de": _GERMAN,
    "es": _SPANISH,
    "fr": _FRENCH,
    "it": _ITALIAN,
    "nl": _DUTCH,
    "pt": _PORTUGUESE,
    "ru": _RUSSIAN,
    "other": Grammar({}),
}
