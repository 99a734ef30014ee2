"""Words that portals use in their headers, in the usual languages."""

import re
import unicodedata
from functools import lru_cache

from gridseer.columns.cells import tidy

_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "ß": "ss", "ł": "l"})


def fold(text: str) -> str:
    """Lower-case words without accents or punctuation: "Zählerstand_T1" gives "zahlerstand t1"."""
    return _fold(text[:300])


@lru_cache(maxsize=256)  # a name is tried against one list after another
def _fold(text: str) -> str:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", tidy(text)).lower().translate(_LETTERS)
    text = "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return " ".join(re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", text))


class Words:
    """A list of words for folded text. `*` stands for any letters and `_` for a space or none.

    Chinese has no spaces, so its words match anywhere.
    """

    def __init__(self, *lines: str) -> None:
        words = sorted(" ".join(lines).split(), key=len, reverse=True)
        patterns = (word.replace("*", r"\w*").replace("_", " ?") for word in words)
        self._pattern = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in patterns))

    def within(self, text: str) -> bool:
        return self._pattern.search(fold(text)) is not None

    def are(self, text: str) -> bool:
        """Whether the text is one of the words and nothing more."""
        return self._pattern.fullmatch(fold(text)) is not None

    def removed_from(self, text: str) -> str:
        return " ".join(self._pattern.sub(" ", fold(text)).split())


# In order of preference: a supply point outlives the meters that are fitted to it.
METER = (
    Words("meter_id"),
    Words(
        "nmi mpan* mprn ean ean_code cups pod prm pdl cpe esi_id icp ppe usage_point* service_point* metering_point*",
        "supply_point* zahlpunkt* messlokation* marktlokation* malepunkt* matpunkt* mittauspiste* anlaggnings*",
        "lcl_id merilno_mesto gsrn* malepunkts* ean* 计量点 测量点",
    ),
    Words(
        "meter meter_n(?:o|r|umber|ummer|ame) meter_serial* meter_code serial* msn zahler zahlern* contador compteur",
        "contatore matricola medidor licznik device device_id 表号 电表 电能表 资产编号 表计 设备",
    ),
    Words(
        "id customer* account* household* house* site* building* premise* dataid cons_no consumer* user*",
        "client* kunde* station* feeder* 户号 用户 客户 台区",
    ),
)
NOT_METER = Words(
    "type *typ holder model class status address reading* read value constant multiplier 类型 地址 状态 示数"
)
CHANNEL = Words(
    "channel* kanal canal register* registre suffix direction richting richtung sens flow obis* type typ tipo",
    "category consumption_surplus_generation measurement variable 通道 方向 数据类型 数据项 类别",
)
NOT_CHANNEL = Words("meter_type device_type tariff_type rate_type day_type customer* account*")
STATUS = Words(
    "*status* quality qualit* kwaliteit kvalitet laatu calidad estado stato statut etat flag* valid* note* remark*",
    "comment* event* opmerking* bemerkung* metodo_obtencion read_type reading_type estimat* geschat geschatzt",
    "ersatzwert substitut* actual real messart 状态 质量 标志 标识 备注 估算",
)
ESTIMATE_FLAG = Words("estimat* geschat geschatzt ersatzwert substitut* 估算")
VALID_FLAG = Words("valid validated actual real")
UNIT_COLUMN = Words("units? uom unit_of_measure* eenheid *einheit unite unidad* unita *enhed *enhet yksikko* 单位")

TIME = Words("time *stamp horodat* date datum *zeit* tijd* tid aika cas 时间 日期")
UTC = Words("utc gmt")
START = Words("start* from begin* van vanaf von ab debut inicio desde inizio dal fra fran alku* od 开始 起始")
END = Words(
    "end ending endtime enddate to until tot eind* bis ende fin hasta fim fine til till slut* loppu* he", "结束 截止"
)
BOOKKEEPING_TIME = Words("revis* updat* creat* modif* insert* receiv* upload* publi* billing install* 更新 创建 入库")
DATE_PARTS = (
    Words("year jaar jahr annee ano anno 年"),
    Words("month maand monat mois mes mese 月"),
    Words("day dag tag jour dia giorno 日"),
)
HOUR = Words("hour hr he hour_ending hour_beginning hour_of_day hora heure ora uur stunde godzina time 小时 时")
MINUTE = Words("minute min minuto minuut 分钟")
PERIOD = Words("period periodo settlement_period trading_period interval interval_n(?:o|umber) slot hh 时段 点号")
SLOT_PREFIX = Words("[hpqrtv] he hh hr hour hora uur ora period int interval slot point value kwh? 第 点 时 功率 电量")

VALUE = Words(
    "value values waarde wert messwert valeur valor valore volume quantity amount wartosc", "maengde maara 值 数值"
)
ENERGY = Words(
    "consum* consom* usage use used *verbruik* *verbrauch* forbru* kulutus zuzycie energ* electric* stroom strom load",
    "demand power *leistung *vermogen puissance poten* import* export* deliver* receiv* generat* produ* net afname",
    "injec* inyec* *levering bezug einspeis* lieferung erzeugung feed_in offtake prelev* immess* activ* ativa",
    "pobor oddanie spotreb* poraba fogyaszt* tuotanto charged discharged returned solar pv *bezug *einspeisung menge",
    "terug* opwek* 使用量",
    "reactiv* reading* read *stand index 电量 电能 功率 负荷 用电 有功 无功 示数 示值 读数",
)
TOTAL = Words("total totaal totale gesamt sum summe")
BALANCE = Words("net netto neto saldo balance difference 净")
OBIS = re.compile(r"(?<![\d.])[1-8]\.(?:[89]|29)\.\d(?![\d.])")
FULL_OBIS = re.compile(r"\b\d-\d\d?:\d\d?\.\d\d?\.\d+")
REGISTER = Words(
    "*meterstand* stand *zahlerstand* *zaehlerstand* *stellning malerstand matarstallning cumul* kumul* odometer",
    "lifetime register_read* register_value index 示数 示值 表码 止码 底度 累计",
)
READING = Words("reading* read register counter lectura leitura lettura releve 读数")
USAGE = Words("consum* consom* usage *verbruik* *verbrauch* forbru* 用电量")
# Not "power" or "load" alone, which people also write for energy.
POWER = Words("active_power real_power *leistung *vermogen puissance potenza potencia 功率")
MULTIPLIER = Words("multipl* ct_ratio meter_constant billing_constant *wandlerfaktor meterfactor 倍率")
PRICE = Words(
    "cost costs price* kosten prijs preis* prix cout precio coste importe custo bedrag betrag",
    "eur usd gbp dkk sek nok chf pln czk cents? pence tax vat btw mwst hinta cena pris",
    "charges 金额 电费 电价",
)
AGREED = Words("contract* agreed souscrit* contratad* vereinbart* 合同")
# Not energy even under a title that states its unit.
NEVER_ENERGY = Words(
    "temp *temperat* humid* volt* *spannung* spanning tension hz frequen* pf power_factor leistungsfaktor cos",
    "duration dauer co2 carbon emissions? 温度 湿度 电压 电流 功率因数 频率",
)
OTHER_QUANTITY = Words(
    "weather wind_speed current intensity amp amps length interval resolution factor ratio capacity post_code zip",
    "year month days week weekday day_of_week holiday count row unnamed version percent*",
    "lat latitude lon longitude charge 序号 容量",
)
DURATION = Words(
    "duration dauer duree duracion length *interval *intervall intervalo resolu* auflosung pas step granularity",
    "periodicity frequency minutes days tage dagen jours dias 时长 间隔 天数",
)
UPDATED = Words("revis* updat* modif* 更新")
BILL = Words("bill* invoice* statement read reading rechnung* abrechnung* ablese* factur* fattur* releve 抄表 账单")
GROUP = Words(
    "district* region* area group* territory branch division substation feeder* gebiet bezirk netzgebiet regio",
    "distrito 台区 区域 地区 供电所 供电单位 线路",
)
NOT_GROUP = Words("tariff rate price type")
TARIFF = Words(
    "day night peak off_peak on_peak mid_peak shoulder high low normal tariff rate t[1-4] f[1-3] p[1-6] ht nt hp hc",
    "dag nacht dal piek hoog laag normaal *tarief tag *tarif jour nuit heures pleines creuses punta llano valle",
    "ponta cheias vazio 尖 峰 平 谷",
)
IDENTIFIER = Words("id lclid dataid no nr number *nummer code serial* nmi 号")
MONEY = re.compile(r"[$€£¥%]|/ ?[kKM][wW]h|°")
DIRECTION = Words(
    "import* export* deliver* receiv* generat* produ* consum* net reactiv* injec* afname *levering bezug einspeis*",
    "正向 反向",
)
