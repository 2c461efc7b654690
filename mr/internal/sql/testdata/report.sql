-- How each region's categories did in each month, beside their targets, their best seller and their best product.
with sales as (
  with priced as (
    select l.sale, l.id as line, l.product, p.category, p.supplier, l.quantity,
           l.quantity * p.price * (1 - coalesce(l.discount, 0)) as gross
    from lines l
    join products p on p.id = l.product
    where l.quantity > 0
  ), refunded as (
    select line, sum(amount) as amount, count(*) as claims
    from refunds
    where reason is distinct from 'duplicate'
    group by line
  )
  select o.id as sale, o.customer, o.seller, date_trunc('month', o.day)::date as period, r.name as region,
         coalesce(parent.name, c.name, 'other') as category, priced.product, priced.quantity,
         gross - coalesce(refunded.amount, 0) as net,
         case when su.country = st.country then 'home' when su.country is null then 'unknown' else 'abroad' end as origin
  from priced
  left join refunded using (line)
  left join suppliers su on su.id = priced.supplier
  left join categories c on c.id = priced.category
  left join categories parent on parent.id = c.parent,
  regions r, orders o, countries co, stores st
  where o.id = priced.sale and st.id = o.store and co.id = st.country and r.id = co.region
    and o.day between date '2025-10-01' and date '2025-10-01' + interval 6 months
    and coalesce(o.status, 'open') not in ('cancelled', 'test')
    and not exists (select * from payments pay where pay.sale = o.id and pay.method = 'chargeback')
), buyers as (
  select c.id as customer, coalesce(s.name, 'none') as segment,
         (select min(o.day) from orders o where o.customer = c.id) as first_day,
         (select count(*) from orders o join payments pay on pay.sale = o.id where o.customer = c.id) as payments
  from customers c
  left join segments s on s.id = c.segment
), monthly as (
  select region, category, period,
         sum(net) as net,
         count(distinct sale) as sales,
         count(distinct customer) filter (where date_trunc('month', first_day) = period) as newcomers,
         sum(net) filter (where origin = 'abroad') as imported,
         sum(case when segment = 'trade' and payments > 1 then quantity else 0 end) as trade_units,
         median(quantity) as usual_quantity,
         sum(sum(net)) over (partition by region, category order by period) as running,
         sum(sum(net)) over (partition by region, period) as whole,
         lag(sum(net)) over (partition by region, category order by period) as previous,
         max(count(*)) over (partition by region, category order by period rows between 2 preceding and current row) as peak,
         dense_rank() over (partition by period order by sum(net) desc nulls last) as place
  from sales
  left join buyers using (customer)
  group by region, category, period
  having count(*) > 1 or sum(net) > (select avg(net) from sales)
), best_sellers as (
  select region, period, staff.name || coalesce(' (' || boss.name || ')', '') as seller
  from sales
  join staff on staff.id = sales.seller
  left join staff boss on boss.id = staff.boss
  group by region, period, staff.id, staff.name, boss.name
  qualify row_number() over (partition by region, period order by sum(net) desc, staff.id) = 1
), best_products as (
  select category, string_agg(product::text, '+' order by place) as products
  from (
    select category, product, rank() over (partition by category order by sum(quantity) desc, product) as place
    from sales
    group by category, product
  )
  where place <= 3
  group by category
), goals as (
  select r.name as region, t.period, sum(t.amount) as goal
  from targets t
  join regions r on r.id = t.region
  group by all
), detail as (
  select region, category, period, net, sales, newcomers, imported, trade_units, usual_quantity, running, peak, place,
         net / nullif(whole, 0) as share,
         net - previous as change,
         case when goal is null then 'no target' when whole >= goal then 'met' else 'missed' end as verdict
  from monthly
  full join goals using (region, period)
)
select d.*, b.seller, p.products,
       (select count(*) from detail o where o.period = d.period and o.net > d.net) as ahead
from detail d
left join best_sellers b on b.region = d.region and b.period = d.period
left join best_products p on p.category = d.category
where d.category is null or d.category in (select category from sales except select 'other')
union all by name
select coalesce(region, 'all') as region, period, sum(net) as net, count(distinct sale) as sales,
       'total ' || grouping(region, period) as verdict
from sales
group by rollup (region, period)
order by all
