"""What the source's status marks mean."""

from enum import IntEnum

from gridseer.columns.cells import column_key, is_missing
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.words import Words, fold
from gridseer.tables.meters.options import MeterFileOptions


class Meaning(IntEnum):
    """Where a reading has several marks, the highest counts."""

    PLAIN = 0
    UNKNOWN = 1
    ESTIMATED = 2
    SUSPECT = 3
    MISSING = 4
    ZERO = 5


# In order of testing, so that "not validated" is met before "validated".
_PHRASES = {
    Meaning.ZERO: Words(
        "no_consumption no_usage zero_consumption zero_usage geen_verbruik kein_verbrauch pas_de_consommation",
        "aucune_consommation sin_consumo sem_consumo nessun_consumo ingen_forbrukning 无用电 未用电 零电量",
    ),
    Meaning.MISSING: Words(
        "missing no_data no_read* no_value not_read not_available not_received unavailable gap offline timeout",
        "geen_gegevens geen_data ontbre* fehlt fehlend* keine_daten kein_wert manquant* absent* sin_datos sem_dados",
        "em_falta mancante mangler saknas puuttu* 缺 无数据 未采集 采集失败 漏抄 离线",
    ),
    Meaning.SUSPECT: Words(
        "suspect* invalid* not_valid bad err error* fault* fail* doubtful questionable uncertain implausible reject*",
        "ongeldig fout* ungultig fehler* gestort unplausibel douteu* erreur erron* errat* epavarma 异常 可疑 无效 错误",
    ),
    Meaning.PLAIN: Words("not_estimated niet_geschat nicht_geschatzt"),
    Meaning.ESTIMATED: Words(
        "estim* substitut* interpol* extrapol* imputed calculated derived projected geschat berekend geschatzt",
        "ersatz* rechnerisch berechnet stimat* ricostruit* reconstitu* calcul* beregnet beraknad uppskattad anslaet",
        "arvioitu szacowan* 估 补 拟合 插值",
    ),
}
_PLAIN = Words(
    "actual* measured metered real* reel* ok good normal *valid* val final raw verified read provisional gemeten",
    "uitgelezen voorlopig gemessen wahrer_wert gultig mesure* misurat* effettiv* medid* malt avlest uppmatt mitattu",
    "正常 有效 实测 实抄 成功",
)
_LETTERS = {
    "a": Meaning.PLAIN,
    "r": Meaning.PLAIN,
    "l1": Meaning.PLAIN,
    "n": Meaning.MISSING,
} | dict.fromkeys(("e", "est", "s", "f", "sub", "l2", "l3"), Meaning.ESTIMATED)
_POWER_CUT = Words(
    "outage* power_cut power_fail* power_loss power_down power_off blackout stromausfall spannungsausfall",
    "stroomstoring stroomuitval coupure apagon 停电 掉电",
)
_FINAL = Words("f final definitief definitiv* endgultig")
_YES = Words("y yes true 1 x j ja oui si sim 是")
_NO = Words("n no false 0 nee nein non nao 否")


def mark_of(text: str, options: MeterFileOptions, column: str = "") -> Meaning:
    """The meaning of a mark. The caller's own lists come first; a "yes" takes its meaning from the column's name."""
    if (own := callers_mark(text, options)) is not None:
        return own
    if is_missing(text) and not _PHRASES[Meaning.MISSING].within(text):
        return Meaning.PLAIN
    if _YES.are(text) or _NO.are(text):
        if words.ESTIMATE_FLAG.within(column):
            return Meaning.ESTIMATED if _YES.are(text) else Meaning.PLAIN
        if words.VALID_FLAG.within(column):
            return Meaning.PLAIN if _YES.are(text) else Meaning.SUSPECT
    if says_power_cut(text):
        return Meaning.ESTIMATED if _PHRASES[Meaning.ESTIMATED].within(text) else Meaning.PLAIN
    for mark, phrases in _PHRASES.items():
        if phrases.within(text):
            return mark
    return Meaning.PLAIN if _PLAIN.within(text) else _LETTERS.get(fold(text), Meaning.UNKNOWN)


def says_power_cut(text: str) -> bool:
    return _POWER_CUT.within(text)


def says_final(text: str) -> bool:
    return _FINAL.within(text)


def callers_mark(text: str, options: MeterFileOptions) -> Meaning | None:
    for mark, own in (
        (Meaning.ZERO, options.zero_marks),
        (Meaning.MISSING, options.missing_marks),
        (Meaning.SUSPECT, options.suspect_marks),
        (Meaning.ESTIMATED, options.estimated_marks),
        (Meaning.PLAIN, options.measured_marks),
    ):
        if own and column_key(text) in map(column_key, own):
            return mark
    return None
